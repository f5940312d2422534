"""The rows behind the scores: fixed, broken, and perhaps wrongly labelled."""

from collections.abc import Iterator

import numpy as np

from evalkit.analysis.classification.errors import Mistakes
from evalkit.analysis.classification.evaluation import Diagnosis
from evalkit.report.blocks import Block, Extent, Paragraph, TableBlock
from evalkit.report.system_names import SystemNames
from evalkit.report.views.cells import NOTHING

_PRINTED, _PAGED = 5, 150
"""Rows of each kind."""
_SNIPPET, _PASSAGE = 90, 400


def mistakes(result: Diagnosis, names: SystemNames, extent: Extent) -> Iterator[Block]:
    found = result.mistakes
    if found is None or not len(found):
        return
    yield Paragraph(_summary(result, found))
    kinds, most = found.kinds, _PAGED if extent.page else _PRINTED
    groups = [(kinds == kind).arg_true()[:most].to_numpy() for kind in kinds.unique().sort()]
    shown = np.sort(np.concatenate(groups))
    if not extent.page:
        shown = np.concatenate(sorted(groups, key=lambda group: group[0]))

    rows, classes = result.run.rows, (*result.run.rows.classes, "(not a class)")
    taken = found.rows[shown]
    columns = {"Row": list(map(str, rows.positions[taken])), "Kind": kinds.gather(shown).to_list()}
    if rows.ids is not None and (extent.page or rows.text is None):
        columns["Id"] = rows.ids.gather(taken).fill_null("").to_list()
    columns["Label"] = [classes[each] for each in found.truth[shown]]
    answers = [
        (
            names.key(system.name) if len(found.systems) > 1 else "Predicted",
            [classes[c] for c in said],
        )
        for system, said in zip(found.systems, found.said[:, shown], strict=True)
    ]
    listed = [*columns.items(), *answers[: 4 if extent.page else 2]]
    note = f"Up to {most} of each kind; --save-errors writes all. Rows count from 0."
    if found.margin is not None:
        margins = [
            NOTHING if np.isnan(m) else f"{m:.1f}".replace("inf", "∞") for m in found.margin[shown]
        ]
        listed.append(("Margin", margins))
        note += " Margin: how far the best system that is wrong scored its answer above the label."
    for column in rows.columns.get_columns() if extent.page else ():
        listed.append((column.name, [_cut(each or "", _SNIPPET) for each in column.gather(taken)]))
    if rows.text is not None:
        room = _PASSAGE if extent.page else _SNIPPET
        listed.append(("Text", [_cut(each, room) for each in rows.text.gather(taken)]))
    yield TableBlock(
        "Wrong answers, most confident first",
        [header for header, _ in listed],
        list(zip(*(cells for _, cells in listed), strict=True)),
        labels=len(listed),
        note=f"{note} This table quotes rows of the data: share it as you would the data.",
        searchable=True,
    )


def _summary(result: Diagnosis, found: Mistakes) -> str:
    everyone = int(found.by_all.sum())
    advice = " The most confident are the likeliest to be errors in the labels." * (
        found.margin is not None
    )
    if len(found.systems) == 1:
        return f"{everyone:,} of the {len(result.pool):,} tested rows are wrong.{advice}"
    old, new = result.leaders
    return (
        f"Against {old.name}, {new.name} fixes {found.count('fixed'):,} rows and breaks "
        f"{found.count('broken'):,}. Every system is wrong on {everyone:,}."
        + advice
        * bool(everyone)
    )


def _cut(text: str, most: int) -> str:
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most else line[: most - 1] + "…"
