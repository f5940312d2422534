"""Draws charts. This is the only module that imports Matplotlib."""

import io
import warnings
from typing import Any

import numpy as np
from matplotlib import colors, figure, style, ticker
from matplotlib.axes import Axes

from evalkit.core.errors import printable
from evalkit.report.blocks import Figure
from evalkit.report.charts import Axis, CriticalDifference, ForestPlot, HeatMap, LineChart

_PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's, which stays distinct under the common kinds of colour blindness."""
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
_TIMELESS: dict[str, Any] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


def drawn(block: Figure, format: str) -> bytes:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        if format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        canvas = figure.Figure((_WIDTH, 3.5), layout="constrained")
        axes = canvas.add_subplot()
        match block.chart:
            case LineChart() as chart:
                height = _lines(axes, chart)
            case ForestPlot() as chart:
                height = _forest(axes, chart)
            case HeatMap() as chart:
                height = _heat_map(axes, chart)
            case CriticalDifference() as chart:
                height = _critical_difference(axes, chart)
        canvas.set_figheight(height)
        canvas.savefig(file := io.BytesIO(), format=format, metadata=_TIMELESS.get(format))
    return file.getvalue()


def _short(words: str, most: int) -> str:
    """Cut in the middle, since names often differ only at one end."""
    words = printable(words)
    return words if len(words) <= most else f"{words[: most // 2]}…{words[1 - most // 2 :]}"


def _labelled(axis: Any, about: Axis) -> None:
    axis.set_label_text(_short(about.label, 64))
    axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    scale, mark = (100, about.mark) if about.percent else (1, "")
    axis.set_major_formatter(
        lambda value, _: f"{round(value * scale, 9):z,.9g}{mark}".replace("-", "−")
    )


def _lines(axes: Axes, chart: LineChart) -> float:
    handles, names = [], []
    if chart.diagonal:
        axes.plot([0, 1], [0, 1], ":", color=_GREY, linewidth=0.8)
    if chart.mark is not None:
        axes.axvline(chart.mark, linestyle=":", color=_GREY, linewidth=1)
    for line in chart.lines:
        turn, place = divmod(line.colour, len(_PALETTE))
        looks: dict[str, Any] = {"color": _PALETTE[place], "linestyle": _DASHES[turn % 3]}
        styles: dict[str, dict[str, Any]] = {
            "solid": {},
            "dashed": {"linestyle": "--"},
            "faint": {"color": _GREY, "linewidth": 0.6, "alpha": 0.4, "zorder": 1},
            "marked": {"marker": "os^Dv"[line.colour % 5], "markersize": 3.5},
        }
        looks |= styles[line.style]
        [handle] = axes.plot(line.x, line.y, **looks)
        if line.band:
            axes.fill_between(line.x, *line.band, color=looks["color"], alpha=0.13, linewidth=0)
        if line.name is not None:
            handles.append(handle)
            names.append(" " + _short(line.name, 60))  # A leading underscore would hide it.
    for about, axis, limit in (
        (chart.x, axes.xaxis, axes.set_xlim),
        (chart.y, axes.yaxis, axes.set_ylim),
    ):
        _labelled(axis, about)
        if about.limits:
            spare = (about.limits[1] - about.limits[0]) / 60
            limit(about.limits[0] - spare, about.limits[1] + spare)
    axes.grid()
    columns = max(1, min(3, 64 // (8 + max(map(len, names), default=0))))
    if names:
        axes.figure.legend(handles, names, loc="outside lower center", ncols=columns)
    return 3.1 + 0.19 * -(-len(names) // columns)


def _forest(axes: Axes, chart: ForestPlot) -> float:
    """Names go above their intervals, which leaves the whole width to both."""
    for place, (name, size, decided) in enumerate(chart.rows):
        colour = _PALETTE[0] if decided else _GREY
        axes.plot([size.low, size.high], [-place, -place], color=colour, linewidth=2)
        axes.plot(size.value, -place, "o", color=colour, markerfacecolor=colour if decided else "w")
        label = axes.text(0, 0.24 - place, _short(name, 66), size=8.5)
        label.set(transform=axes.get_yaxis_transform(), in_layout=False)
        label.set_bbox({"facecolor": "w", "linewidth": 0, "pad": 0.5})
    if chart.zero:
        axes.axvline(0, color="k", linewidth=0.8, zorder=1)
    _labelled(axes.xaxis, chart.x)
    axes.set(ylim=(0.55 - len(chart.rows), 0.7), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return 0.65 + 0.36 * len(chart.rows)


def _heat_map(axes: Axes, chart: HeatMap) -> float:
    # The square root keeps rare confusions visible beside a full diagonal.
    scale = colors.PowerNorm(0.5, 0, 1)
    image = axes.imshow(chart.shades, cmap="Blues", norm=scale, interpolation="none", aspect="auto")
    axes.set(
        xlabel=_short(chart.x.label, 50), ylabel=_short(chart.y.label, 40), xticks=[], yticks=[]
    )
    axes.spines[:].set_visible(not chart.names)
    count = len(chart.shades)
    if chart.key:
        axes.figure.colorbar(image, label=chart.key, format=ticker.PercentFormatter(1))
    if chart.names:
        sides = heads = [_short(name, 26) for name in chart.names]
        if count * (2 + max(map(len, heads))) > 52:
            heads = [str(number + 1) for number in range(count)]
            sides = [f"{name} ({number})" for name, number in zip(sides, heads, strict=True)]
        size = 9 if count < 7 else 7.5 if count < 16 else 5
        axes.set_xticks(range(count), heads, size=size)
        axes.set_yticks(range(count), sides, size=size)
        axes.tick_params(length=0)
    for row, cells in enumerate(chart.cells or ()):
        size = min(10, 330 / (count * max(len(c) for each in chart.cells or () for c in each) + 10))
        for column, cell in enumerate(cells):
            colour = "w" if chart.shades[row, column] > 0.4 else "k"
            if cell:
                axes.text(column, row, cell, ha="center", va="center", color=colour, size=size)
    return min(4.0, 1.5 + 0.35 * count)


def _critical_difference(axes: Axes, chart: CriticalDifference) -> float:
    """After Demšar (2006), with a line for each system."""
    ranks, count = np.array(chart.ranks), len(chart.ranks)
    reach = ranks.searchsorted(ranks + chart.critical) - 1
    alike = [(at, end) for at, end in enumerate(reach) if end > max([at, *reach[:at]])]
    top = 0.6 + 0.4 * len(alike)
    for level, (first, last) in enumerate(alike):
        ends = [ranks[first] - 0.03, ranks[last] + 0.03]
        axes.plot(ends, [0.5 + 0.4 * level] * 2, color=_PALETTE[1], linewidth=3.5, zorder=3)
    for place, rank in enumerate(ranks):
        axes.plot([rank, rank, 0.8], [0, top + place, top + place], color=_PALETTE[0], linewidth=1)
    names = [
        f"{_short(name, 26)} ({rank:.2f})" for name, rank in zip(chart.names, ranks, strict=True)
    ]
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
