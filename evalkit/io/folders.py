"""Reads a folder: one of part files as a table, and one of class folders as labelled texts."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import polars as pl

from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, listing
from evalkit.core.options import ReadOptions
from evalkit.io.compression import find_suffix, is_documentation, open_file
from evalkit.io.parts import PARTITION, ReadFile, read_parts
from evalkit.plugin.readers import Table

Files = Sequence[PurePosixPath]
"""Paths within a folder."""

TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".pq", ".arff", ".xlsx"}
PART = re.compile(r"(.*-)\d+-of-\d+|(?:part|shard|chunk|data)[-_.]?(?:[mr]-)?\d|\d+(_\d+)?(\.|$)")
SPARK_PART = re.compile(r"part-([mr]-)?\d{5}")
LITTER = re.compile(
    r"(?i)\..*|thumbs\.db|desktop\.ini|_success|_(common_)?metadata|_(started|committed)_\d+"
)
UNLABELLED = re.compile(r"unsup|unlabell?ed")
SPLITS = ("train", "test", "val", "dev", "eval")
SPLIT = re.compile(rf"(?<![a-z])({'|'.join(SPLITS)})(?:ing|id|idation)?(?![a-z])", re.IGNORECASE)


def read_folder(root: Path, reading: ReadOptions, read_file: ReadFile) -> Table:
    if (root / "_delta_log").is_dir():
        raise InputError(
            f"{root} is a Delta table, whose files may hold deleted rows. Export it as Parquet."
        )
    files = _list_files(root)
    _refuse_splits(root, files)
    tables = [each for each in files if _is_table(each)]
    nested = [each for each in files if each.parent.parts]
    folders = {each.parts[0] for each in nested}
    is_partitioned = all(PARTITION.fullmatch(name) for each in nested for name in each.parent.parts)
    if len(folders) == 1 and not is_partitioned and set(tables) <= set(nested):
        table = read_folder(root / folders.pop(), reading, read_file)
        return _report_left_out(table, root, files, nested)
    if tables and is_partitioned:
        _refuse_separate_tables(root, tables)
        table = read_parts([root / each for each in tables], reading, read_file, root)
        return _report_left_out(table, root, files, tables)
    if not nested:
        raise InputError(
            f"{root} has no files in sub-folders. Give it a sub-folder per class with a file per"
            " text, or name one file, or a file per class, as in a=a.txt,b=b.txt."
        )
    if all(_is_table(each) for each in nested):
        raise InputError(
            f"The sub-folders of {root} hold tables, not texts. Name one of them, or read them as"
            f" one table with {_pattern(root, nested)}. If they are the classes, rename each to"
            " label=NAME."
        )
    texts = [each for each in nested if not UNLABELLED.fullmatch(each.parts[0])]
    return _report_left_out(_read_class_folders(root, texts, reading), root, files, texts)


def _list_files(root: Path) -> Files:
    """List the files, without hidden ones and those that systems and tools leave beside data."""
    files = []
    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = [n for n in folders if not n.startswith((".", "__MACOSX", "_temporary"))]
        within = PurePosixPath(Path(folder).relative_to(root).as_posix())
        files += [within / name for name in names if not LITTER.fullmatch(name)]
    return sorted(files, key=lambda each: (each.parts[0], str(each)))


def _is_table(file: PurePosixPath) -> bool:
    suffix = find_suffix(file.name)
    is_json_part = suffix == ".json" and PART.match(file.name) and "-" in file.name
    return bool(suffix in TABLE_SUFFIXES or is_json_part or SPARK_PART.match(file.name))


def _refuse_splits(root: Path, files: Files) -> None:
    """Refuse a folder that holds a training set and a test set, and say how to give the two."""
    entries = [each for each in files if each.parent.parts or _is_table(each) or _is_split(each)]
    splits: dict[str, list[PurePosixPath]] = {}
    for each in entries:
        if found := SPLIT.findall(each.parts[0]):
            splits.setdefault(found[-1].lower(), []).append(each)
    within = [each for split in splits.values() for each in split]
    # Among other classes, `train` and `test` may be classes too.
    has_structure = any(len(each.parts) > 2 or _is_table(each) for each in within)
    if len(splits) < 2 or not (has_structure or len(within) == len(entries)):
        return
    train, test, *_ = (_name_source(root, splits[name]) for name in SPLITS if name in splits)
    raise InputError(
        f"{root} holds data that is already split. To use that split, give {train} --test {test}."
        f" To cross-validate on the training set, give only {train}."
    )


def _is_split(file: PurePosixPath) -> bool:
    return bool(SPLIT.fullmatch(file.name.partition(".")[0]))


def _name_source(root: Path, files: Files) -> str:
    """Name the folder, the file or the pattern that stands for these files."""
    names = sorted({each.parts[0] for each in files})
    return shlex.quote(str(root / names[0])) if len(names) == 1 else _pattern(root, files)


def _pattern(root: Path, files: Files) -> str:
    start = os.path.commonprefix([each.stem for each in files])  # noqa: RUF071 (names, not paths)
    suffixes = {each.suffix for each in files}
    name = f"{start.rstrip('0123456789')}*{suffixes.pop() if len(suffixes) == 1 else ''}"
    return shlex.quote(str(root.joinpath(*["*"] * len(files[0].parent.parts), name)))


def _refuse_separate_tables(root: Path, tables: Files) -> None:
    """Refuse files that are not named as the parts of one table: they may be versions of it."""
    found = [PART.match(each.name) for each in tables if not each.parent.parts]
    if len(found) > 1 and not (all(found) and len({each[1] for each in found if each}) == 1):
        raise InputError(
            f"{root} holds several tables: {listing(map(str, tables))}. Name one of them, or read"
            f" them as one table with {_pattern(root, tables)}."
        )


def _read_class_folders(root: Path, files: Files, reading: ReadOptions) -> Table:
    rows = [
        (each.parts[0], str(each), open_file(f"{root}/{each}", reading.encoding).utf8.decode())
        for each in files
    ]
    frame = pl.DataFrame(rows, ["label", "id", "text"], orient="row")
    return Table(frame, label="label", text="text")


def _report_left_out(table: Table, root: Path, files: Files, read: Files) -> Table:
    others = sorted(str(each) for each in set(files) - set(read) if not is_documentation(each.name))
    if not others:
        return table
    finding = Finding("files_not_read", f"These files in {root} were not read: {listing(others)}.")
    return replace(table, findings=(*table.findings, finding))
