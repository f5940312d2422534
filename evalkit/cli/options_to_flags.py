"""Turns options into a command's flags, and errors into one message and an exit status."""

import functools
import inspect
import logging
import os
import typing
import warnings
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Annotated, Any

import typer

from evalkit.core.errors import ComponentError, EvalkitError, UsageError, listing, printable
from evalkit.core.option_parsing import flag, split_commas, takes_commas
from evalkit.core.options import Options
from evalkit.core.parameters import Parameter, parameters, union_members

Command = Callable[..., None]
SETTINGS: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


def command(options: type[Options] = Options) -> Callable[[Command], Command]:
    """Replace a function's `**options` by a flag for each keyword-only field of `options`.

    The function is passed the flags that were given.
    """
    groups = [group for group in Options.__subclasses__() if issubclass(options, group)]
    shared = {name: each for group in groups for name, each in parameters(group).items()}
    own = [each.name for each in fields(options) if each.kw_only and each.name not in shared]
    known = {name: parameters(options)[name] for name in own} | shared

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def run(**values: Any) -> None:
            given = {name: values.pop(name) for name in known}

            def work() -> None:
                options = {n: _parse_value(known[n], v) for n, v in given.items() if v is not None}
                if (jobs := options.get("jobs", 0)) > 0:
                    os.environ.setdefault("POLARS_MAX_THREADS", str(jobs))
                function(**values, **options)

            _run_with_messages(work)

        own = inspect.signature(function).parameters.values()
        accepted = [each for each in own if each.kind is not each.VAR_KEYWORD]
        accepted += map(_make_flag, known.values())
        run.__signature__ = inspect.Signature(accepted)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in accepted}
        return run

    return decorate


def _run_with_messages(work: Callable[[], None]) -> None:
    def warn(message: object, *_: object) -> None:
        typer.echo(f"Warning: {printable(str(message))}", err=True)

    def note(record: logging.LogRecord) -> bool:
        typer.echo(printable(record.getMessage()), err=True)
        return False

    log = logging.getLogger("evalkit")
    log.addFilter(note)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = warn  # type: ignore[assignment]
            work()
    except EvalkitError as error:
        lines = map(printable, str(error).split("\n"))
        typer.echo("Error: " + "\n".join(lines), err=True)
        raise typer.Exit(1 if isinstance(error, ComponentError) else 2) from error
    except BrokenPipeError:
        raise
    except OSError as error:
        typer.echo(f"Error: {printable(str(error))}", err=True)
        raise typer.Exit(2) from error
    finally:
        log.removeFilter(note)


def _make_flag(parameter: Parameter) -> inspect.Parameter:
    kinds = union_members(parameter.type)
    kind: Any = str if str in kinds else next((k for k in kinds if k in (bool, int, float)), str)
    # Even a flag with one value is collected in a list: Click would keep only the last.
    kind = kind if kind is bool else list[kind]
    choices: Sequence[str] = [
        each for k in kinds if typing.get_origin(k) is typing.Literal for each in typing.get_args(k)
    ]
    text = parameter.help + (f" One of {', '.join(choices)}." if choices else "")
    if parameter.default not in (None, ()) and kind is not bool:
        text += f" Default: {parameter.default}."
    option = typer.Option(
        flag(parameter.name), help=text, metavar=parameter.metavar, show_default=False
    )
    return inspect.Parameter(
        parameter.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _parse_value(parameter: Parameter, value: Any) -> Any:
    """An option that takes a list may also be repeated."""
    if takes_commas(parameter):
        return split_commas(",".join(value))
    is_single = isinstance(value, list) and parameter.default != ()
    return only_value(flag(parameter.name), value) if is_single else value


def only_value(name: str, values: Sequence[Any]) -> Any:
    if len(distinct := list(dict.fromkeys(values))) > 1:
        raise UsageError(f"{name} takes one value, but was given {listing(map(str, distinct))}.")
    return distinct[0]
