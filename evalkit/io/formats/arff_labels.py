"""Chooses the label among the attributes of an ARFF file, as WEKA, MULAN and MEKA do."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, listing
from evalkit.core.options import ReadOptions
from evalkit.io.column_names import OTHERS, find_column, normalize_name
from evalkit.plugin.readers import File, Table

MEKA_OPTION = re.compile(r":(?:.*?\s)?-C\s+(-?\d+)")


def choose_label(table: Table, file: File, relation: str, reading: ReadOptions) -> Table:
    names = table.frame.columns
    labels, origin = _find_declared_labels(file, relation, names)
    if len(labels) < 2:
        label = labels[0] if labels else _find_single_label(table.frame, file, reading)
        return replace(table, label=label)
    chosen = find_column(reading.label, names) if reading.label else None
    if chosen is None:
        raise InputError(
            f"{file.name} is multi-label: {origin} declares {len(labels):,} labels,"
            f" {listing(labels, 3)}. A row must have one class. To evaluate one of the labels"
            " without the others, name it with --label."
        )
    others = [name for name in labels if name != chosen]
    message = f"{file.name} is multi-label. Its other labels were left out: {listing(others)}."
    # An ignored column stays, so that the option finds it.
    ignored = {find_column(name, names) for name in reading.ignore}
    frame = table.frame.drop(set(others) - ignored)
    findings = (*table.findings, Finding("labels_not_used", message))
    return replace(table, frame=frame, label=chosen, findings=findings)


def _find_declared_labels(file: File, relation: str, names: Sequence[str]) -> tuple[list[str], str]:
    """Return the labels that MULAN's XML file or MEKA's option declares, and which one does."""
    path = Path(file.name).expanduser()
    # One XML file serves `scene.arff`, `scene-train.arff` and `scene-test.arff`.
    for xml in sorted(path.parent.glob("*.xml"), reverse=True):
        if path.name.startswith(xml.stem):
            with suppress(ElementTree.ParseError, OSError):
                declared = {
                    each.get("name") for each in ElementTree.parse(xml).iterfind(".//{*}label")
                }
                if labels := [name for name in names if name in declared]:
                    return labels, xml.name
    option = MEKA_OPTION.search(relation)
    count = int(option[1]) if option else 0
    return list(names[count:] if count < 0 else names[:count]), f"-C {count} in its @relation"


def _find_single_label(frame: pl.DataFrame, file: File, reading: ReadOptions) -> str:
    """Return the last attribute, unless another is called `class` or `label`."""
    options = (reading.text, reading.id, reading.group, *reading.ignore)
    taken = {find_column(name, frame.columns) for name in options if isinstance(name, str)}
    free = [name for name in frame.columns if name not in taken] or frame.columns
    last, named = free[-1], [name for name in free if normalize_name(name) in ("class", "label")]
    if not named or last in named:
        return last
    is_rival = frame[last].dtype == pl.Enum and normalize_name(last) not in OTHERS
    if is_rival and not reading.label:
        raise InputError(
            f"{file.name}: which attribute is the label? Add --label {shlex.quote(last)} for the"
            f" last, which WEKA takes, or --label {named[-1]}."
        )
    return named[-1]
