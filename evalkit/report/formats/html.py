"""Renders a report as a self-contained HTML page, or as an HTML fragment for a notebook."""

import base64
import hashlib
from collections.abc import Iterable
from importlib import resources
from itertools import groupby

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from evalkit.core.errors import printable
from evalkit.report.blocks import Block, Figure, Heading
from evalkit.report.formats import plots


def html(blocks: Iterable[Block], *, whole: bool = True) -> str:
    blocks = list(blocks)
    template, style, script = (
        resources.files(__package__).joinpath("page", name).read_text("utf-8")
        for name in ("report.html", "report.css", "filter.js")
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"shown": printable, "svg": _svg}
    return environment.from_string(template).render(
        whole=whole,
        runs=[(kind.__name__, list(run)) for kind, run in groupby(blocks, type)],
        headings=[block.text for block in blocks if isinstance(block, Heading)],
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _svg(figure: Figure) -> Markup:
    """Draw a figure as inline SVG, which is safe because Matplotlib escapes the text in it."""
    svg = plots.render_figure(figure, "svg").decode()
    return Markup(svg[svg.index("<svg") :])
