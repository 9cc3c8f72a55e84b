"""What all pages share: the templates, and figures as embedded pictures."""

import base64
import io
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import jinja2
import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure

from spicesn.base.units import format_quantity

Arguments = ParamSpec("Arguments")

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, GOLD, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#8c8c8c"
WIDTH = 9.6  # inches: the page's text width

_STYLE: Any = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, PINK, SKY, GOLD, GREY]),
    "lines.linewidth": 1.3,
    "legend.frameon": False,
}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("spicesn.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["si"] = format_quantity


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def picture(draw: Callable[Arguments, Figure]) -> Callable[Arguments, str]:
    """Make a function that draws a figure return it as a data URL, in the house style whatever the user's is."""

    @wraps(draw)
    def drawn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        png = io.BytesIO()
        with mpl.rc_context({**mpl.rcParamsDefault, **_STYLE}):
            draw(*args, **kwargs).savefig(png, format="png", dpi=130, metadata={"Software": None})
        return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()

    return drawn


def panels(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)
