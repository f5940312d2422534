"""Results, rendered."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from evalkit.analysis.classification.evaluation import Diagnosis
from evalkit.analysis.learning_curves import LearningCurves
from evalkit.analysis.ranking import Ranking
from evalkit.analysis.transfer import Transfer
from evalkit.core.options import DisplayOptions
from evalkit.report.blocks import Block, Extent, Figure
from evalkit.report.data import comparison_data
from evalkit.report.formats.latex import latex
from evalkit.report.formats.markdown import markdown
from evalkit.report.formats.text import text
from evalkit.report.sections.learning_curves import learning, learning_data
from evalkit.report.sections.ranking import ranking, ranking_data
from evalkit.report.sections.scores import comparison
from evalkit.report.sections.transfer import transfer, transfer_data

Result: TypeAlias = Diagnosis | LearningCurves | Transfer | Ranking

_VIEWS: dict[type, tuple[Callable[..., Iterable[Block]], Callable[..., dict[str, Any]]]] = {
    Diagnosis: (comparison, comparison_data),
    LearningCurves: (learning, learning_data),
    Transfer: (transfer, transfer_data),
    Ranking: (ranking, ranking_data),
}
_PAGE = Extent(details=True, page=True, paper=True)
_INDENTED_CHARACTERS = 1_000_000
_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,\de\snul]+\]")


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """Print it, show it in a notebook, or take its numbers from `to_dict()`."""

    result: Result
    showing: DisplayOptions = field(default_factory=DisplayOptions)

    @property
    def verdict(self) -> str:
        return " ".join(self.result.verdict)

    @property
    def exit_status(self) -> int:
        """1 if a pipeline failed, 3 if a `require` claim was not shown, else 0."""
        if isinstance(self.result, Ranking):
            return 0
        if any(system.error for system in self.result.run.systems):
            return 1
        claims = self.result.requirements if isinstance(self.result, Diagnosis) else ()
        return 0 if all(each.shown for each in claims) else 3

    def to_dict(self, *, details: bool | None = None) -> dict[str, Any]:
        """The JSON report. With `details` it has curves and slices, however large the run."""
        data: dict[str, Any] = json.loads(self._json(self._chosen(None, details).details))
        return data

    def render(self, format: str | None = None, *, details: bool | None = None) -> str:
        """As text, markdown, json, latex or html. `details` adds where and why systems differ."""
        showing = self._chosen(format, details)
        match showing.format:
            case "json":
                return _indented(self._json(showing.details))
            case "html":
                return self._html(whole=True)
            case "latex":
                return latex(self._blocks(Extent(showing.details, paper=True)))
            case "text" | "markdown":
                blocks = self._blocks(Extent(showing.details, paper=showing.details))
                return text(blocks) if showing.format == "text" else markdown(blocks)

    def plots(self, format: str = "svg") -> dict[str, bytes]:
        """The page's figures as svg, pdf or png, under the names of their files."""
        from evalkit.report.formats.plots import drawn

        format = DisplayOptions(plot_format=format).plot_format  # type: ignore[arg-type]
        figures = (block for block in self._blocks(_PAGE) if isinstance(block, Figure))
        return {f"{figure.name}.{format}": drawn(figure, format) for figure in figures}

    def _chosen(self, format: Any, details: bool | None) -> DisplayOptions:
        details = self.showing.details if details is None else details
        return replace(self.showing, format=format or self.showing.format, details=details)

    def _blocks(self, extent: Extent) -> Iterable[Block]:
        return _VIEWS[type(self.result)][0](self.result, extent)

    def _json(self, details: bool) -> str:
        data = _VIEWS[type(self.result)][1](self.result, details)
        return json.dumps(data, allow_nan=False, default=_plain)

    def _html(self, *, whole: bool) -> str:
        from evalkit.report.formats.html import html

        return html(self._blocks(_PAGE), whole=whole)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self._html(whole=False)

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


def _indented(compact: str) -> str:
    """A list of numbers stays on one line."""
    if len(compact) > _INDENTED_CHARACTERS:
        return compact
    spread = json.dumps(json.loads(compact), indent=2)
    return _LIST_OF_NUMBERS.sub(lambda found: f"[{' '.join(found[0][1:-1].split())}]", spread)


def _plain(value: Any) -> Any:
    """NumPy's values, and whatever else a plugin's model chose to tell."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
