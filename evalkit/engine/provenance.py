"""What it takes to make a run again: the command, the data's hash and the libraries' versions."""

import hashlib
import platform
import shlex
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from evalkit.core.arrays import is_sparse
from evalkit.core.dataset import Inputs
from evalkit.core.options import flag
from evalkit.core.run import Rows

_LIBRARIES = {
    "evalkit": "evalkit-core",
    "numpy": "numpy",
    "scipy": "scipy",
    "polars": "polars",
    "statsmodels": "statsmodels",
    "sklearn": "scikit-learn",
    "Stemmer": "PyStemmer",
}
_WITHOUT_EFFECT = {
    "jobs",
    "cluster",
    "format",
    "out",
    "config",
    "plots",
    "save_predictions",
    "save_errors",
}


def versions(modules: list[str]) -> dict[str, str]:
    """Of evalkit, its libraries, and the distributions that these modules come from."""
    found = {"python": platform.python_version()}
    names = list(_LIBRARIES.values())
    others = {module.partition(".")[0] for module in modules} - set(_LIBRARIES)
    if others:
        owners = metadata.packages_distributions()
        names += [name for module in sorted(others) for name in owners.get(module, [module])]
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def command(name: str, arguments: list[Any], options: Mapping[str, Any]) -> str | None:
    """None if Python objects took part, which no command line can name."""
    words = ["evalkit", *name.split(), *arguments]
    for key, value in options.items():
        if key not in _WITHOUT_EFFECT and value is not False:
            for each in value if isinstance(value, list | tuple) else [value]:
                words += [flag(key)] if each is True and key != "positive" else [flag(key), each]
    plain = all(isinstance(word, str | int | float | Path) for word in words)
    return shlex.join(map(str, words)) if plain else None


def data_hash(rows: Rows, inputs: Inputs | None = None) -> str:
    """SHA-256 of the rows as they were understood, so the same in any file format."""
    digest = hashlib.sha256(repr(rows.classes).encode())
    arrays, text = [rows.labels], inputs.text if inputs else rows.text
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
        digest.update(
            repr([(name, kind.base_type()) for name, kind in frame.schema.items()]).encode()
        )
        for part in frame.iter_slices(100_000):
            digest.update(part.write_csv(include_header=False).encode())
    return digest.hexdigest()
