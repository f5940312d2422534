"""The report that the Python functions return."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.learning_curves import LearningCurves
from evalkit.analysis.ranking import Ranking
from evalkit.analysis.transfer import Transfer
from evalkit.core.errors import UsageError
from evalkit.core.options import DisplayOptions, PlotFormat, ReportFormat
from evalkit.core.run import Run
from evalkit.io.atomic_write import write_atomically
from evalkit.io.runs.folder import RunFolder
from evalkit.report.blocks import Block, Figure, Heading, ReportScope
from evalkit.report.formats.json import indent, to_json
from evalkit.report.formats.latex import latex
from evalkit.report.frames import Result, pairs_frame, predictions_table, scores_frame
from evalkit.report.sections.base import Section

if TYPE_CHECKING:
    import matplotlib.figure

_PAGE = ReportScope(details=True, page=True, paper=True)


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """Print it, show it in a notebook, or take its numbers as frames or from `to_dict()`."""

    result: Result
    sections: Sequence[Section[Any]]
    """The first has the verdict."""
    options: DisplayOptions = field(default_factory=DisplayOptions)

    @property
    def verdict(self) -> str:
        return str(self.sections[0].data(details=False)["verdict"])

    @property
    def winner(self) -> str | None:
        """The system that is significantly better than each of the others, if there is one."""
        return None if isinstance(self._main, Transfer) else self._main.winner

    @property
    def scores(self) -> pl.DataFrame:
        """Each finished system's scores, with the primary metric's confidence interval."""
        return scores_frame(self.result)

    @property
    def pairs(self) -> pl.DataFrame:
        """The comparison of each pair of systems."""
        return pairs_frame(self._main)

    @property
    def predictions(self) -> pl.DataFrame:
        """The out-of-fold predictions of the systems that finished, and any probabilities."""
        if self._run is None:
            raise UsageError("A ranking is made from scores, so it has no predictions.")
        return predictions_table(self._run, probabilities=True)

    @property
    def exit_status(self) -> int:
        """1 if a pipeline failed, 3 if a `require` claim was not shown, and otherwise 0."""
        if self._run and any(system.error for system in self._run.systems):
            return 1
        claims = self.result.requirements if isinstance(self.result, Evaluation) else ()
        return 0 if all(claim.shown for claim in claims) else 3

    def to_dict(self, *, details: bool | None = None) -> dict[str, Any]:
        """Return the JSON report. `details` adds curves and slices, however large the run."""
        details = self.options.details if details is None else details
        return dict(json.loads(self._json(details)))

    def render(self, format: ReportFormat | None = None, *, details: bool | None = None) -> str:
        """Return the report in a format. `details` adds where and why the systems differ."""
        details = self.options.details if details is None else details
        match DisplayOptions(format=format or self.options.format).format:
            case "json":
                return indent(self._json(details))
            case "html":
                return self._html(whole=True)
            case "latex":
                return latex(self._blocks(ReportScope(details, paper=True)))
            case "markdown":
                from evalkit.report.formats.markdown import markdown

                return markdown(self._blocks(ReportScope(details, paper=details)))
            case "text":
                from evalkit.report.formats.text import text

                return text(self._blocks(ReportScope(details, paper=details)))

    def figures(self) -> "dict[str, matplotlib.figure.Figure]":
        """Draw the page's figures with Matplotlib, and return them by name."""
        from evalkit.report.formats.plots import draw_figure

        return {figure.name: draw_figure(figure) for figure in self._figures()}

    def plots(self, format: PlotFormat = "svg") -> dict[str, bytes]:
        """Return the page's figures as the contents of files, by file name."""
        from evalkit.report.formats.plots import render_figure

        format = DisplayOptions(plot_format=format).plot_format
        return {f"{each.name}.{format}": render_figure(each, format) for each in self._figures()}

    def write_files(self, folder: RunFolder | None = None) -> None:
        """Write the figures that `plots=` asks for, and the JSON and HTML into a run's folder."""
        if (plots := self.options.plots) is not None:
            Path(plots).mkdir(parents=True, exist_ok=True)
            for name, content in self.plots(self.options.plot_format).items():
                with write_atomically(Path(plots, name)) as draft:
                    draft.write_bytes(content)
        if folder and self._run:
            for format in ("json", "html"):
                with write_atomically(folder.path / f"report.{format}") as draft:
                    draft.write_text(self.render(format), "utf-8", "backslashreplace")
            if self._run.rows.text is not None or self._run.rows.columns.width:
                logging.getLogger("evalkit").warning(
                    "The run in %s quotes rows of the data: share it as you would the data.",
                    folder.path,
                )

    @property
    def _main(self) -> Evaluation | Transfer | Ranking:
        """The result that the verdict is about: for learning curves, that at the largest size."""
        return self.result.largest if isinstance(self.result, LearningCurves) else self.result

    @property
    def _run(self) -> Run | None:
        return None if isinstance(self._main, Ranking) else self._main.run

    def _blocks(self, scope: ReportScope) -> Iterator[Block]:
        for section in self.sections:
            if (blocks := list(section.blocks(scope))) and section.heading and scope.details:
                yield Heading(section.heading)
            yield from blocks

    def _figures(self) -> Iterator[Figure]:
        return (block for block in self._blocks(_PAGE) if isinstance(block, Figure))

    def _json(self, details: bool) -> str:
        # The verdict comes first, and then the method, which names the systems.
        first, *middle, last = self.sections
        verdict = first.data(details)
        parts = [section.data(details) for section in (last, *middle)]
        return to_json([{"verdict": verdict.pop("verdict")}, *parts, verdict])

    def _html(self, *, whole: bool) -> str:
        from evalkit.report.formats.html import html

        return html(self._blocks(_PAGE), whole=whole)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self._html(whole=False)

    def _repr_markdown_(self) -> str:
        return self.render("markdown")
