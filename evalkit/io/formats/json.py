"""The reader for JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any, ClassVar

import polars as pl

from evalkit.core.errors import InputError
from evalkit.core.options import ReadOptions
from evalkit.io.python_objects import to_series
from evalkit.plugin.readers import File, Reader, Table

_KEYS_IN_ORDER = 32
"""Polars keeps the order of an object's keys up to this many, and then hashes them."""


class Json(Reader):
    """JSON Lines, or a JSON array of records. Nested fields get dotted names."""

    suffixes: ClassVar[tuple[str, ...]] = (".json", ".jsonl", ".ndjson")

    def claims(self, file: File) -> bool:
        return super().claims(file) or bool(re.match(r'\[?\s*\{\s*"', "".join(file.head[:3])))

    def read(self, file: File, reading: ReadOptions) -> Table:
        if _is_json_lines(file):
            lines = file.lines()
            try:
                frame = pl.read_ndjson(file.utf8, infer_schema_length=None)
            except pl.exceptions.PolarsError:
                records = [parse_json(file, line, number) for number, line in lines.rows()]
                frame = records_to_frame(file, records)
            if len(lines) > 1:
                frame = _restore_column_order(_flatten_structs(frame), lines["line"][0])
                return Table(frame, lines=lines["number"].to_numpy())
        else:
            try:
                frame = pl.read_json(file.utf8, infer_schema_length=None)
            except pl.exceptions.PolarsError:
                frame = records_to_frame(file, parse_json(file, file.utf8.decode(), 1))
        if frame.height == 1 and all(isinstance(kind, pl.Struct) for kind in frame.dtypes):
            return Table(_read_pandas_columns(file))
        return Table(_restore_column_order(_flatten_structs(_unwrap_records(frame)), file.utf8))


def _is_json_lines(file: File) -> bool:
    """Whether the first line is a whole record or, in a `.jsonl` file, starts one."""
    end = rb"[^\n]" if file.suffix in (".jsonl", ".ndjson") else rb"[^\n]*\}[ \t]*(\n|$)"
    return bool(re.match(rb"\s*\{" + end, file.utf8))


def parse_json(file: File, text: str, line: int) -> Any:
    """Parse with Python's parser, which reports the line of an error and accepts NaN."""
    try:
        return json.loads(text, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at character {error.colno}: {error.msg}."
        raise file.error(line + error.lineno - 1, cause) from None


def records_to_frame(file: File, records: Any) -> pl.DataFrame:
    if not isinstance(records, list) or not all(isinstance(each, dict) for each in records):
        raise InputError(f'{file.name} must hold records, such as {{"text": …, "label": …}}.')
    records = [dict(_flatten_record(record)) for record in records]
    keys = dict.fromkeys(key for record in records for key in record)
    return pl.DataFrame([to_series([each.get(key) for each in records], key) for key in keys])


def _flatten_record(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten_record(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _unwrap_records(frame: pl.DataFrame) -> pl.DataFrame:
    """Extract the records from `{"data": [...]}`, or from an object with a list per column."""
    lists = [column for column in frame if isinstance(column.dtype, pl.List)]
    if frame.height != 1 or not lists:
        return frame
    inner = [column.explode() for column in lists]
    records = [column for column in inner if isinstance(column.dtype, pl.Struct)]
    return records[0].struct.unnest() if len(records) == 1 else pl.DataFrame(inner)


def _read_pandas_columns(file: File) -> pl.DataFrame:
    """Read pandas' default layout, in which each column maps row indices to values."""
    columns = parse_json(file, file.utf8.decode(), 1)
    columns = columns[0] if isinstance(columns, list) else columns
    index = dict.fromkeys(key for cells in columns.values() for key in cells)
    records = [{name: cells.get(key) for name, cells in columns.items()} for key in index]
    return records_to_frame(file, records)


def _restore_column_order(frame: pl.DataFrame, source: str | bytes) -> pl.DataFrame:
    """Sort the columns by where their names first appear in the source."""
    if frame.width <= _KEYS_IN_ORDER:
        return frame
    places: dict[str, int] = {}

    def note(record: dict[str, Any]) -> None:
        if not record.keys() <= places.keys():
            for key in record:
                places.setdefault(key, len(places))

    def place(name: str) -> tuple[list[int], str]:
        path = [name] if name in places else name.split(".")
        return [places.get(key, len(places)) for key in path], name

    json.loads(source, object_hook=note)
    return frame[sorted(frame.columns, key=place)]


def _flatten_structs(frame: pl.DataFrame) -> pl.DataFrame:
    while nested := [name for name, kind in frame.schema.items() if isinstance(kind, pl.Struct)]:
        frame = frame.unnest(nested, separator=".")
    return frame
