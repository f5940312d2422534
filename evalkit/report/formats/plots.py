"""Draws charts. This is the only module that imports Matplotlib."""

import io
import warnings
from typing import Any

import numpy as np
from matplotlib import colors, figure, style, ticker
from matplotlib.axes import Axes

from evalkit.core.errors import printable
from evalkit.report.blocks import Axis, CriticalDifference, Figure, ForestPlot, HeatMap, LineChart

_PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness."""
_DASHES = ("-", "-.", ":")
_GREY = "#6b747d"
_WIDTH = 4.8
_STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.axisbelow": True,
    "grid.color": "#e9ecef",
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "savefig.dpi": 200,
    "svg.fonttype": "none",  # The viewer's fonts cover scripts that Matplotlib's lack.
    "svg.hashsalt": "evalkit",
    "pdf.fonttype": 42,
}
# Without dates, the same chart always gives the same file.
_METADATA: dict[str, Any] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


def draw_figure(block: Figure) -> figure.Figure:
    with style.context(["default", _STYLE]):
        canvas = figure.Figure((_WIDTH, 3.5), layout="constrained")
        axes = canvas.add_subplot()
        match block.chart:
            case LineChart() as chart:
                height = _draw_lines(axes, chart)
            case ForestPlot() as chart:
                height = _draw_forest_plot(axes, chart)
            case HeatMap() as chart:
                height = _draw_heat_map(axes, chart)
            case CriticalDifference() as chart:
                height = _draw_critical_difference(axes, chart)
        canvas.set_figheight(height)
    return canvas


def render_figure(block: Figure, format: str) -> bytes:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        if format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        file = io.BytesIO()
        draw_figure(block).savefig(file, format=format, metadata=_METADATA.get(format))
    return file.getvalue()


def _truncate(text: str, limit: int) -> str:
    """Shorten text in the middle, because names often differ only at one end."""
    text = printable(text)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def _format_axis(axis: Any, spec: Axis) -> None:
    axis.set_label_text(_truncate(spec.label, 64))
    axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    scale, mark = (100, spec.mark) if spec.percent else (1, "")
    axis.set_major_formatter(
        lambda value, _: f"{round(value * scale, 9):z,.9g}{mark}".replace("-", "−")
    )


def _draw_lines(axes: Axes, chart: LineChart) -> float:
    handles, names = [], []
    if chart.diagonal:
        axes.plot([0, 1], [0, 1], ":", color=_GREY, linewidth=0.8)
    if chart.mark is not None:
        axes.axvline(chart.mark, linestyle=":", color=_GREY, linewidth=1)
    for line in chart.lines:
        cycle, index = divmod(line.colour, len(_PALETTE))
        options: dict[str, Any] = {"color": _PALETTE[index], "linestyle": _DASHES[cycle % 3]}
        styles: dict[str, dict[str, Any]] = {
            "solid": {},
            "dashed": {"linestyle": "--"},
            "faint": {"color": _GREY, "linewidth": 0.6, "alpha": 0.4, "zorder": 1},
            "marked": {"marker": "os^Dv"[line.colour % 5], "markersize": 3.5},
        }
        options |= styles[line.style]
        [handle] = axes.plot(line.x, line.y, **options)
        if line.band:
            axes.fill_between(line.x, *line.band, color=options["color"], alpha=0.13, linewidth=0)
        if line.name is not None:
            handles.append(handle)
            names.append(" " + _truncate(line.name, 60))  # A leading underscore would hide it.
    for spec, axis, limit in ((chart.x, axes.xaxis, "xlim"), (chart.y, axes.yaxis, "ylim")):
        _format_axis(axis, spec)
        if spec.limits:
            padding = (spec.limits[1] - spec.limits[0]) / 60
            axes.set(**{limit: (spec.limits[0] - padding, spec.limits[1] + padding)})
    axes.grid()
    columns = max(1, min(3, 64 // (8 + max(map(len, names), default=0))))
    if names:
        axes.figure.legend(handles, names, loc="outside lower center", ncols=columns)
    return 3.1 + 0.19 * -(-len(names) // columns)


def _draw_forest_plot(axes: Axes, chart: ForestPlot) -> float:
    """Draw each confidence interval under its name, so that both can use the full width."""
    for index, (name, size, significant) in enumerate(chart.rows):
        colour = _PALETTE[0] if significant else _GREY
        axes.plot([size.low, size.high], [-index, -index], color=colour, linewidth=2)
        fill = colour if significant else "w"
        axes.plot(size.value, -index, "o", color=colour, markerfacecolor=fill)
        label = axes.text(0, 0.24 - index, _truncate(name, 66), size=8.5)
        label.set(transform=axes.get_yaxis_transform(), in_layout=False)
        label.set_bbox({"facecolor": "w", "linewidth": 0, "pad": 0.5})
    if chart.zero:
        axes.axvline(0, color="k", linewidth=0.8, zorder=1)
    _format_axis(axes.xaxis, chart.x)
    axes.set(ylim=(0.55 - len(chart.rows), 0.7), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return 0.65 + 0.36 * len(chart.rows)


def _draw_heat_map(axes: Axes, chart: HeatMap) -> float:
    # The square root keeps rare confusions visible beside a full diagonal.
    scale = colors.PowerNorm(0.5, 0, 1)
    image = axes.imshow(chart.shades, cmap="Blues", norm=scale, interpolation="none", aspect="auto")
    axes.set(xlabel=_truncate(chart.x.label, 50), ylabel=_truncate(chart.y.label, 40))
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(not chart.names)
    count = len(chart.shades)
    if chart.key:
        axes.figure.colorbar(image, label=chart.key, format=ticker.PercentFormatter(1))
    if chart.names:
        y_labels = x_labels = [_truncate(name, 26) for name in chart.names]
        if count * (2 + max(map(len, x_labels))) > 52:
            x_labels = [str(number + 1) for number in range(count)]
            y_labels = [f"{name} ({number})" for number, name in enumerate(y_labels, 1)]
        size = 9 if count < 7 else 7.5 if count < 16 else 5
        axes.set_xticks(range(count), x_labels, size=size)
        axes.set_yticks(range(count), y_labels, size=size)
        axes.tick_params(length=0)
    longest = max((len(cell) for cells in chart.cells or () for cell in cells), default=0)
    size = min(10, 330 / (count * longest + 10))
    for row, cells in enumerate(chart.cells or ()):
        for column, cell in enumerate(cells):
            colour = "w" if chart.shades[row, column] > 0.4 else "k"
            if cell:
                axes.text(column, row, cell, ha="center", va="center", color=colour, size=size)
    return min(4.0, 1.5 + 0.35 * count)


def _draw_critical_difference(axes: Axes, chart: CriticalDifference) -> float:
    """Draw a critical difference diagram (Demšar, 2006), and return its height."""
    ranks, count = np.array(chart.ranks), len(chart.ranks)
    last_tied = ranks.searchsorted(ranks + chart.critical) - 1
    cliques = [(i, end) for i, end in enumerate(last_tied) if end > max([i, *last_tied[:i]])]
    top = 0.6 + 0.4 * len(cliques)
    for level, (first, last) in enumerate(cliques):
        ends = [ranks[first] - 0.03, ranks[last] + 0.03]
        axes.plot(ends, [0.5 + 0.4 * level] * 2, color=_PALETTE[1], linewidth=3.5, zorder=3)
    for index, rank in enumerate(ranks):
        axes.plot([rank, rank, 0.8], [0, top + index, top + index], color=_PALETTE[0], linewidth=1)
    names = [f"{_truncate(name, 26)} ({ranks[i]:.2f})" for i, name in enumerate(chart.names)]
    axes.set_yticks(top + np.arange(count), names)
    axes.plot([1, 1 + chart.critical], [top + count] * 2, "|-", color="k", linewidth=1)
    axes.text(1, top + count + 0.9, f"Critical difference: {chart.critical:.2f}", size=8.5)
    axes.set(xlim=(0.8, max(count, 1 + chart.critical) + 0.2), ylim=(top + count + 1.2, 0))
    axes.xaxis.set(ticks_position="top", label_position="top", label_text="Mean rank (1 is best)")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return 0.9 + 0.24 * (top + count)
