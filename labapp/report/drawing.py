"""One look for every figure. Nothing here touches pyplot's global state or needs a display."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure as Drawing
from matplotlib.rcsetup import cycler

from labapp.report.page_parts import Figure
from labapp.roles import TITLES

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7")
BLUE, ORANGE, GREEN, RED, SKY, PURPLE = _PALETTE
GREY, PALE = "#6b7280", "#eef0f3"
COURSE_TITLES = TITLES | {"ecg": "Heart rate", "pulse": "Pulse rate", "rsp": "Breathing rate"}
PAGE_WIDTH_IN = 9.0

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=_PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 10.5,
    "font.family": "sans-serif",
    "font.size": 9.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "labapp",
    "text.parse_math": False,  # A $ in a user's label is a dollar sign.
}


@contextmanager
def drawing(
    height_in: float, width_in: float = PAGE_WIDTH_IN, is_laid_out: bool = True
) -> Iterator[Drawing]:
    """Provide an empty drawing in the report's style. Call `finished` inside the block."""
    with matplotlib.rc_context(_STYLE):
        yield Drawing(figsize=(width_in, height_in), layout="constrained" if is_laid_out else None)


def finished(drawn: Drawing, name: str, caption: str) -> Figure:
    """Render a drawing as SVG, and return it as a figure of the report."""
    svg = io.BytesIO()
    if layout := drawn.get_layout_engine():
        # `savefig` would draw everything a second time to lay it out.
        FigureCanvasSVG(drawn)
        drawn.set_dpi(72)
        layout.execute(drawn)
        drawn.set_layout_engine(None)
    drawn.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Figure(name, caption, svg.getvalue())
