"""Chooses the reader for a file: the one named, the owner of its suffix, or one that claims it."""

import warnings
from collections.abc import Iterator
from typing import cast

from evalkit.core.errors import EvalkitError, InputError
from evalkit.core.options import ReadOptions
from evalkit.io.compression import unzip
from evalkit.io.formats.csv import Csv
from evalkit.pipeline.registry import BUILT_IN, Entry, Registry
from evalkit.plugin.readers import File, Reader

ALIASES = {"jsonl": "json", "xlsx": "excel"}


def choose_reader(file: File, reading: ReadOptions, registry: Registry) -> Reader:
    if reading.reader:
        return cast(Reader, _find_named(reading.reader, registry).component())
    claimants = (each.component for each in _candidates(file, registry) if _claims(each, file))
    return cast(Reader, next(claimants, Csv)())


def is_plugin_archive(archive: File, reading: ReadOptions, registry: Registry) -> bool:
    """Whether a zip archive is a plugin's own format, and not just a compressed file."""
    if reading.reader:
        named = _find_named(reading.reader, registry)
        plugins = [] if named.plugin == BUILT_IN else [named]
    else:
        plugins = [each for each in registry.third_party("reader") if _claims(each, archive)]
    if not plugins:
        return False
    try:
        inner = unzip(archive)
    except InputError:
        return True
    return not any(_claims(each, inner) for each in plugins)


def _find_named(name: str, registry: Registry) -> Entry:
    return registry.find(ALIASES.get(name, name), "reader")


def _candidates(file: File, registry: Registry) -> Iterator[Entry]:
    """Yield the readers in the order to ask them. Plugins are imported only once they are due."""
    builtins = registry.builtins("reader")
    if file.suffix and not any(file.suffix in each.component.suffixes for each in builtins):
        plugins = registry.third_party("reader")
        yield from (each for each in plugins if file.suffix in each.component.suffixes)
    yield from builtins
    yield from registry.third_party("reader")


def _claims(reader: Entry, file: File) -> bool:
    """Ask a reader whether it claims the file. One that fails must not block the others."""
    try:
        return bool(reader.component().claims(file))
    except InputError:
        return False  # It looked for text in a binary file.
    except EvalkitError:
        raise
    except (Exception, SystemExit) as error:
        warnings.warn(f"The reader {reader.name} was passed over: {error!r}", stacklevel=2)
        return False
