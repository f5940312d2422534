"""The base classes of components, and how a component is written in pipeline syntax."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from polars.exceptions import PanicException

from evalkit.core.dataset import Inputs
from evalkit.core.errors import ComponentError, EvalkitError
from evalkit.core.parameters import Parameters, parameters, snake_case

IMPORTED_AT = time.time()
"""No plugin was loaded before this time, so an older source file matches the running code."""

Form = Literal["matrix", "raw", "frame"]


@dataclass(frozen=True)
class Component(Parameters):
    """A frozen dataclass. Its typed fields are its parameters, and its docstring is its help."""

    name: ClassVar[str]
    """As typed in a pipeline. By default the class's name in snake case."""

    threads: ClassVar[bool] = False
    """Whether it may run in several threads at once: it is thread-safe, and spends its time in
    code that releases the GIL. Otherwise its folds are spread over processes."""

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = snake_case(cls.__name__)

    def prepare(self) -> None:
        """Import heavy libraries, and raise `ValueError` if the parameters cannot work.

        It is called on the main thread before any work starts, and only for components in use.
        """

    @property
    def display_name(self) -> str:
        """The name that messages use."""
        return self.name

    @property
    def module(self) -> str:
        """The module that defines it, so that a run can record its version."""
        return type(self).__module__

    @property
    def arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in parameters(type(self))}

    def __str__(self) -> str:
        return format_step(self.display_name, self.arguments)


@dataclass(frozen=True)
class MatrixStep(Component):
    """A component that is fitted on a matrix."""

    non_negative: ClassVar[bool] = False
    """Whether it needs features that are never negative."""

    def takes(self, inputs: Inputs) -> Form:
        """Return the form in which it takes the data when no featurizer comes before it."""
        return "matrix"


@contextmanager
def attribute_errors(
    component: Component, kind: type[EvalkitError] = ComponentError
) -> Iterator[None]:
    """Re-raise any error from the block as `kind`, prefixed with the component's name."""
    try:
        yield
    except ComponentError:
        raise
    except (Exception, SystemExit, PanicException) as error:
        cause = error if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        raise kind(f"{component.display_name}: {str(cause).strip()}") from error


def format_step(name: str, arguments: Mapping[str, Any]) -> str:
    """Format a step in pipeline syntax, so that parsing the text gives the step back."""
    inside = ", ".join(f"{key}={format_value(value)}" for key, value in arguments.items())
    return f"{name}({inside})" if inside else name


def format_value(value: object) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_value, value))}]"
    if isinstance(value, Mapping):
        items = (f"{format_value(key)}: {format_value(value[key])}" for key in value)
        return "{" + ", ".join(items) + "}"
    return _quote(str(value)) if isinstance(value, str | Path) else repr(value)


def _quote(text: str) -> str:
    """Quote a string for a pipeline, where only the prefix `u` turns on Python's escapes."""
    if "\\" not in repr(text):
        return repr(text)
    is_raw = text.isprintable() and "'" not in text and not text.endswith("\\")
    return f"r'{text}'" if is_raw else f"u{text!r}"
