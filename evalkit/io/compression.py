"""Opens a file and decompresses it, within the limit on decompressed size."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from evalkit.core import limits
from evalkit.core.errors import InputError, LimitError, listing, suggestion
from evalkit.plugin.readers import File

STREAMS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
WORKBOOK = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
UNCOUNTED_BYTES = 256 * limits.MIB


def open_file(
    path: str, encoding: str | None, is_own_format: Callable[[File], bool] | None = None
) -> File:
    """Read and decompress the file at `path`, or standard input for `-`.

    A zip archive stays whole if `is_own_format` says that a reader takes it as it is.
    """
    name = "standard input" if path == "-" else path
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    except FileNotFoundError:
        near = suggestion(Path(path).name, (each.name for each in Path(path).parent.glob("*")))
        hint = near if near.startswith("Did") else "Check the path."
        raise InputError(f"There is no file {path!r}. {hint}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{name} cannot be opened: {getattr(error, 'strerror', error)}.") from None
    try:
        file = File(name, _decompress(data, name), find_suffix(name), encoding)
        sizes = list_zip_members(file.data)
        check_size(sum(sizes.values()), name, packed=len(data))
        if not sizes or WORKBOOK & set(sizes) or any(each.endswith(".npy") for each in sizes):
            return file
        archive = replace(file, suffix=file.suffix or PurePath(name).suffix.lower())
        return archive if is_own_format and is_own_format(archive) else unzip(file)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as e:
        raise InputError(f"{name} cannot be unpacked: {e}. It may be damaged.") from None


def find_suffix(name: str) -> str:
    """Return a file's lower-case suffix, without that of the compression."""
    return PurePath(re.sub(r"\.(gz|xz|bz2|zip)$", "", name.lower())).suffix


def is_documentation(path: str) -> bool:
    return bool(re.search(r"(?i)(^|/)(readme|licen[cs]e)", path))


def unzip(archive: File) -> File:
    """Return the one file of data in a zip archive."""
    members = list_zip_members(archive.data)
    files = [each for each in members if not is_documentation(each)]
    if len(files) != 1:
        raise InputError(
            f"{archive.name} holds {listing(members)}. Unpack it, and name the one to read."
        )
    data = zipfile.ZipFile(io.BytesIO(archive.data)).read(files[0])
    return replace(archive, data=data, suffix=find_suffix(files[0]))


def check_size(size: int, name: str, packed: int | None = None) -> None:
    if size > limits.UNPACKED_BYTES:
        raise LimitError(
            f"{name} unpacks to more than the limit of {limits.UNPACKED_BYTES / limits.GIB:g} GiB."
            " Evaluate on a sample of its rows."
        )
    if packed and size > max(UNCOUNTED_BYTES, packed * limits.UNPACKED_RATIO):
        raise LimitError(
            f"{name} unpacks to more than the limit of {limits.UNPACKED_RATIO} times its size."
            " If it is the data you meant, unpack it first."
        )


def list_zip_members(data: bytes) -> dict[str, int]:
    """Return the size of each visible file in a zip archive, or nothing for other data."""
    if not data.startswith(b"PK\3\4"):
        return {}
    files = (each for each in zipfile.ZipFile(io.BytesIO(data)).infolist() if not each.is_dir())
    visible = (each for each in files if not PurePath(each.filename).name.startswith("."))
    return {each.filename: each.file_size for each in visible}


def _decompress(data: bytes, name: str) -> bytes:
    for magic, unpacker in STREAMS.items():
        if data.startswith(magic):
            with unpacker(io.BytesIO(data)) as stream:
                # Large data is measured before it is kept, so rejecting it takes little memory.
                pieces, size = [], 0
                for piece in iter(partial(stream.read, limits.MIB), b""):
                    check_size(size := size + len(piece), name, packed=len(data))
                    pieces += [piece] if size <= UNCOUNTED_BYTES else []
                if size <= UNCOUNTED_BYTES:
                    return b"".join(pieces)
                pieces.clear()
                stream.seek(0)
                return bytes(stream.read(size))
    return data
