"""Records what reproduces a run: the command, the data's hash and the libraries' versions."""

import hashlib
import platform
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from evalkit.core.arrays import is_sparse
from evalkit.core.component import Component
from evalkit.core.dataset import Inputs
from evalkit.core.option_parsing import flag, given_values
from evalkit.core.options import Options, SaveOptions
from evalkit.core.parameters import parameters
from evalkit.core.run import Rows, Run

_LIBRARIES = {
    "evalkit": "evalkit-core",
    "numpy": "numpy",
    "scipy": "scipy",
    "polars": "polars",
    "statsmodels": "statsmodels",
    "sklearn": "scikit-learn",
    "Stemmer": "PyStemmer",
}
_POSITIONAL = {"data", "pipelines", "predictions"}
_WITHOUT_EFFECT = {"jobs", "cluster", "format", "plots", "plot_format", *parameters(SaveOptions)}


def add_provenance(
    run: Run, command: str, arguments: Sequence[Any], options: Options, used: Sequence[Component]
) -> Run:
    """Record the command line, and the versions of the libraries behind the components used."""
    line = _format_command(command, arguments, options)
    versions = _find_versions([component.module for component in used])
    return replace(run, provenance=replace(run.provenance, command=line, versions=versions))


def _format_command(command: str, arguments: Sequence[Any], options: Options) -> str | None:
    """Return the command line, or None if an argument is a Python object."""
    words = ["evalkit", *command.split(), *arguments]
    repeatable = {name: p.default == () for name, p in parameters(type(options)).items()}
    for name, value in given_values(options).items():
        if name not in _WITHOUT_EFFECT | _POSITIONAL and (value is not False or name == "positive"):
            for item in value if isinstance(value, tuple) and repeatable[name] else [value]:
                words += [flag(name)] if item is True and name != "positive" else [flag(name), item]
    plain = all(isinstance(word, str | int | float | Path) for word in words)
    return shlex.join(map(str, words)) if plain else None


def _find_versions(modules: list[str]) -> dict[str, str]:
    """Find the versions of evalkit, its libraries, and the distributions of these modules."""
    found = {"python": platform.python_version()}
    names = list(_LIBRARIES.values())
    if others := {module.partition(".")[0] for module in modules} - set(_LIBRARIES):
        owners = metadata.packages_distributions()
        names += [name for module in sorted(others) for name in owners.get(module, [module])]
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def hash_data(rows: Rows, inputs: Inputs | None = None) -> str:
    """Return the SHA-256 of the parsed rows, which is the same in any file format."""
    digest = hashlib.sha256(repr(rows.target.classes).encode())
    arrays, text = [rows.target.values], inputs.text if inputs else rows.text
    frames = [each.to_frame("") for each in (text, rows.groups) if each is not None]
    if inputs and inputs.table is not None:
        frames.append(inputs.table)
    if inputs and (x := inputs.matrix) is not None:
        arrays += [x.data, x.indices, x.indptr] if is_sparse(x) else [x]
        digest.update(repr(x.shape).encode())
    for array in arrays:
        digest.update(array.dtype.str.encode())
        digest.update(np.ascontiguousarray(array).data)
    for frame in frames:
        schema = [(name, kind.base_type()) for name, kind in frame.schema.items()]
        digest.update(repr(schema).encode())
        for part in frame.iter_slices(100_000):
            digest.update(part.write_csv(include_header=False).encode())
    return digest.hexdigest()
