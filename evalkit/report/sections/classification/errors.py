"""The misclassified rows: those that a system fixed or broke, and likely label errors."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from evalkit.analysis.classification.errors import Errors
from evalkit.analysis.classification.evaluation import ClassificationEvaluation
from evalkit.core.arrays import Codes
from evalkit.report import numbers
from evalkit.report.blocks import Block, Paragraph, ReportScope, TableBlock
from evalkit.report.sections.base import EvaluationSection, JsonDict

_ROWS_PRINTED, _ROWS_ON_PAGE = 5, 150
"""Of each kind of error."""
_SHORT_TEXT, _LONG_TEXT = 90, 400
_LABEL_ERRORS_LISTED = 20


class ErrorsSection(EvaluationSection[ClassificationEvaluation]):
    heading = "Errors"

    def system_blocks(self, scope: ReportScope) -> Iterator[Block]:
        if scope.details and (errors := self.result.errors):
            yield Paragraph(self._summary(errors))
            yield self._table(errors, scope)

    def data(self, details: bool) -> JsonDict:
        if not self.includes_costly_json(details) or (errors := self.result.errors) is None:
            return {"errors": None}
        rows, change = self.result.run.rows, None
        if len(errors.top_two) == 2:
            counts = {kind: errors.count(kind) for kind in ("fixed", "broken")}
            change = {"from": errors.top_two[0].name, "to": errors.top_two[1].name, **counts}
        suspect = errors.rows[errors.by_all][: 0 if errors.margin is None else _LABEL_ERRORS_LISTED]
        ids = rows.positions[suspect] if rows.ids is None else rows.ids.gather(suspect).to_list()
        totals = {"by_any": len(errors), "by_all": errors.by_all.sum()}
        return {"errors": totals | {"change": change, "likely_label_errors": ids}}

    def _summary(self, errors: Errors) -> str:
        by_all, advice = int(errors.by_all.sum()), ""
        if by_all and errors.margin is not None:
            advice = " The most confident are the likeliest to be label errors."
        if len(errors.systems) == 1:
            tested = len(self.result.out_of_fold)
            return f"{by_all:,} of the {tested:,} test rows are wrong.{advice}"
        old, new = errors.top_two
        return (
            f"Against {old.name}, {new.name} fixes {errors.count('fixed'):,} rows and breaks "
            f"{errors.count('broken'):,}. Every system is wrong on {by_all:,}.{advice}"
        )

    def _table(self, errors: Errors, scope: ReportScope) -> TableBlock:
        kinds, most = errors.kinds, _ROWS_ON_PAGE if scope.page else _ROWS_PRINTED
        groups = [(kinds == kind).arg_true()[:most].to_numpy() for kind in kinds.unique().sort()]
        shown = np.concatenate(sorted(groups, key=lambda group: group[0]))
        shown = np.sort(shown) if scope.page else shown
        data, rows = self.result.run.rows, errors.rows[shown]

        def decode(codes: Codes) -> list[str]:
            return data.target.decode(codes[shown]).fill_null("(not a class)").to_list()

        columns = [("Row", list(map(str, data.positions[rows])))]
        columns.append(("Kind", kinds.gather(shown).to_list()))
        if data.ids is not None and (scope.page or data.text is None):
            columns.append(("Id", data.ids.gather(rows).fill_null("").to_list()))
        columns.append(("Label", decode(errors.y_true)))
        systems = errors.systems[: 4 if scope.page else 2]
        for system, y_pred in zip(systems, errors.y_pred, strict=False):
            header = self.names.short(system.name) if len(errors.systems) > 1 else "Predicted"
            columns.append((header, decode(y_pred)))
        note = f"Up to {most} of each kind; --save-errors writes all. Rows count from 0."
        if errors.margin is not None:
            margins = [f"{margin:.1f}".replace("inf", "∞") for margin in errors.margin[shown]]
            columns.append(("Margin", [text.replace("nan", numbers.BLANK) for text in margins]))
            note += " Margin: how far the best wrong system scored its prediction above the label."
        for column in data.columns if scope.page else ():
            columns.append((column.name, _shorten(column.gather(rows), _SHORT_TEXT)))
        if data.text is not None:
            width = _LONG_TEXT if scope.page else _SHORT_TEXT
            columns.append(("Text", _shorten(data.text.gather(rows), width)))
        return TableBlock(
            "Misclassified rows, most confident first",
            [header for header, _ in columns],
            list(zip(*(cells for _, cells in columns), strict=True)),
            labels=len(columns),
            note=f"{note} This table quotes rows of the data: share it as you would the data.",
            searchable=True,
        )


def _shorten(texts: pl.Series, width: int) -> list[str]:
    lines = (" ".join(text[: 4 * width].split()) for text in texts.fill_null(""))
    return [line if len(line) <= width else line[: width - 1] + "…" for line in lines]
