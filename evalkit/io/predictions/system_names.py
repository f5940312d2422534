"""Derives short, unique system names from file names."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from evalkit.io.predictions.read_file import is_path
from evalkit.io.python_objects import is_frame

NamedSource = tuple[str | None, Any]
"""The name that the user gave, if any, and a path, a frame or a sequence."""


def parse_named_sources(given: Any) -> list[NamedSource]:
    """Pair each source with the name given to it, as a dict's key or as in `name=path`."""
    if isinstance(given, Mapping):
        return [(str(name), source) for name, source in given.items()]
    if given is None:
        return []
    if isinstance(given, Iterator):  # Such as `Path.glob` gives.
        given = list(given)
    if not isinstance(given, list | tuple) or not all(map(_is_source, given)):
        given = [given]
    found: list[NamedSource] = []
    for source in given:
        name, _, path = source.partition("=") if isinstance(source, str) else ("", "", "")
        renamed = name.strip() and path and not os.path.exists(source)  # noqa: PTH110
        found.append((name.strip(), path) if renamed else (None, source))
    return found


def name_sources(sources: Sequence[NamedSource], noun: str) -> list[str]:
    """Name each file by its stem, with as much of its folder and suffix as makes it unique."""
    choices = [
        [name] if name else _candidate_names(source) if is_path(source) else [f"{noun} {at + 1}"]
        for at, (name, source) in enumerate(sources)
    ]
    return choose_unique_names(choices)


def choose_unique_names(choices: Sequence[Sequence[str]]) -> list[str]:
    """Pick from each list the first name that no other list has, or else number the name."""
    times = Counter(name for names in choices for name in set(names))
    found: list[str] = []
    for names in choices:
        stem = name = next((each for each in names if times[each] == 1), names[0])
        number = 1
        while name in found:
            name = f"{stem} ({(number := number + 1)})"
        found.append(name)
    return found


def _is_source(value: object) -> bool:
    return is_path(value) or is_frame(value) or hasattr(value, "__len__")


def _candidate_names(path: Any) -> list[str]:
    *folders, name = PurePath(os.path.abspath(path)).parts  # noqa: PTH100 (links keep their names)
    suffix = r"(?i)(?<=.)(\.[a-z][a-z0-9]{1,6})?(\.(gz|xz|bz2|zip))?$"
    stem = name if os.path.isdir(path) else re.sub(suffix, "", name, count=1)  # noqa: PTH112
    tails = [folders[at:] for at in range(len(folders), 0, -1)] or [[]]
    return ["/".join([*tail, last]) for last in (stem, name) for tail in tails]
