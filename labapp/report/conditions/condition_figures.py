"""Figures for a paper: means beside each person's points, and time courses with their bands."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from textwrap import fill, shorten

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure as Drawing
from matplotlib.lines import Line2D

from labapp.analysis.chance import mean_and_sd
from labapp.analysis.conditions.condition_courses import margins
from labapp.analysis.conditions.observations import CONDITION, PERSON, SESSION, Observations
from labapp.analysis.conditions.variables import Variable
from labapp.report import drawing as house
from labapp.report.page_parts import Figure
from labapp.wording import listed

COLOURS = (
    *(house.BLUE, house.RED, house.GREEN, house.ORANGE, house.PURPLE, house.SKY),
    *("#222222", "#8c6d31", "#999999", "#5e3c99", "#b2182b", "#80cdc1"),
)
MAX_PANELS = 9
_MOST_POINTS = 400
"""The most points of one condition in one panel. More would only make the file large."""
_GOLDEN_RATIO = 0.618034  # Its multiples spread points evenly, however many there are.
_USUAL_WIDTH_IN = 4.5
_LETTER_IN, _LINE_IN = 0.072, 0.17


@contextmanager
def _panels(
    count: int, least_width_in: float, below_in: float, legend: Sequence[str]
) -> Iterator[tuple[Drawing, list[Axes]]]:
    """Provide a drawing with `count` panels. Matplotlib's own layout would take three drawings."""
    across = max(1, min(count, int(house.PAGE_WIDTH_IN // least_width_in)))
    down = math.ceil(count / across)
    across = math.ceil(count / down)
    width_in = min(house.PAGE_WIDTH_IN, across * max(least_width_in, _USUAL_WIDTH_IN))
    names = [_short(name, 30) for name in legend]
    in_a_row = max(1, int(width_in // (0.65 + _LETTER_IN * max(map(len, names), default=0))))
    legend_in = 0.24 * math.ceil(len(names) / in_a_row)
    left_in, above_in, plot_in = 0.75, 0.5, 2.5 if count <= 2 else 1.9
    height_in = down * (above_in + plot_in + below_in) + legend_in + 0.05
    with house.drawing(height_in, width_in, is_laid_out=False) as drawn:
        cell_in, axes = width_in / across, []
        for at in range(count):
            row, place = divmod(at, across)
            top_in = row * (above_in + plot_in + below_in) + above_in
            corner = (place * cell_in + left_in) / width_in, 1 - (top_in + plot_in) / height_in
            size = (cell_in - left_in - 0.1) / width_in, plot_in / height_in
            axes.append(drawn.add_axes((*corner, *size)))
            axes[-1].locator_params(nbins=5)
        if names:
            marks = [Line2D([], [], color=x, linewidth=2.5) for x in COLOURS[: len(names)]]
            drawn.legend(marks, names, loc="lower center", ncols=in_a_row, borderaxespad=0.1)
        yield drawn, axes


def _short(name: str, most: int) -> str:
    """Shorten a name in its middle, because long names often differ only at their ends."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def _name_panel(panel: Axes, title: str, unit: str) -> None:
    letters = int(panel.bbox.width / panel.figure.dpi / _LETTER_IN) + 4
    title = fill(shorten(title, 2 * letters - 6, placeholder="…"), letters)
    panel.set_title(title, fontsize=9.5, y=1.02)
    panel.set_ylabel(_short(unit, 26))
    panel.yaxis.set_label_coords(-0.55 * panel.figure.dpi / panel.bbox.width, 0.5)


def means_figure(
    name: str, observed: Observations, variables: Sequence[Variable], factor: str | None
) -> Figure:
    """Draw a panel of means for each variable. A factor's levels each get a group of conditions."""
    variables, conditions = variables[:MAX_PANELS], observed.conditions
    levels = observed.levels(factor) if factor else [""]
    step = 0.75 / len(conditions) if factor else 1.0
    places = np.arange(len(levels))[:, None] + step * np.arange(len(conditions))
    ticks = places.mean(axis=1) if factor else places[0]
    labels = [_short(x, 24) for x in (levels if factor else conditions)]
    longest_in = _LETTER_IN * max(map(len, labels))
    least_in = min(house.PAGE_WIDTH_IN, max(2.25, 1.0 + places.size * (0.1 if factor else 0.4)))
    room_in = house.PAGE_WIDTH_IN / min(len(variables), house.PAGE_WIDTH_IN // least_in)
    plot_in = min(room_in, max(least_in, _USUAL_WIDTH_IN)) - 0.8
    is_tilted = (longest_in + 0.01) * len(labels) > plot_in
    below_in = 0.3 + (0.55 * longest_in if is_tilted else 0) + (_LINE_IN if factor else 0)
    legend = conditions if factor and len(conditions) > 1 else ()
    with _panels(len(variables), least_in, below_in, legend) as (drawn, panels):
        for panel, variable in zip(panels, variables, strict=True):
            values = _values(observed, variable.name, factor)
            _draw_means(panel, values, places, step, observed.is_group, factor == SESSION)
            angle, side = (35, "right") if is_tilted else (0, "center")
            panel.set_xticks(ticks, labels, rotation=angle, ha=side, rotation_mode="anchor")
            panel.set(xlim=(-0.6 * step, places.max() + 0.6 * step), xlabel=factor or "")
            _name_panel(panel, variable.title, variable.unit)
        return house.finished(drawn, name, _caption(observed, factor))


def _caption(observed: Observations, factor: str | None) -> str:
    by = [factor] if factor else []
    if len(observed.conditions) > 1:
        by.insert(0, "period" if observed.row == "period" else CONDITION)
    start = f"Means by {listed(by)}" if by else "Means"
    if not observed.is_group:
        kind = observed.units.kind
        return f"{start} for this person, with 95% intervals. Each small point is one {kind}."
    if len(observed.conditions) == 1:
        return f"{start}, with 95% intervals. Each small point is one participant's mean."
    return (
        f"{start}, with 95% within-person intervals (Cousineau–Morey), which are valid only for "
        "comparing conditions. Each participant's means are small points"
        + ("." if factor == SESSION else ", joined by a line.")
    )


def _values(observed: Observations, measure: str, factor: str | None) -> np.ndarray:
    """Return the points to draw: people (or one person's units) × levels × conditions."""
    column = list(observed.measures).index(measure)
    if observed.is_group:
        if factor is None:
            return observed.condition_means[:, None, :, column]
        table = observed.table[[PERSON, factor, CONDITION, measure]]
        return Observations(table, [measure]).cell_means([factor, CONDITION])[..., 0]
    labels, size = observed.units.labels, len(observed.levels(factor)) if factor else 1
    levels = labels[factor].cat.codes.to_numpy() if factor else np.zeros(len(labels), int)
    conditions, rows = labels[CONDITION].cat.codes.to_numpy(), np.flatnonzero(levels >= 0)
    order = pd.Series(levels).groupby([levels, conditions]).cumcount().to_numpy()
    values = np.full((order.max() + 1, size, len(observed.conditions)), np.nan)
    values[order[rows], levels[rows], conditions[rows]] = observed.units.values[rows, column]
    return values


def _draw_means(
    panel: Axes,
    values: np.ndarray,
    places: np.ndarray,
    step: float,
    is_group: bool,
    is_course: bool,
) -> None:
    """Draw points and means. Lines join a person's conditions or, with `is_course`, the means."""
    means = mean_and_sd(values)[1]
    ends = margins(values.swapaxes(1, 2), is_group).T
    shown = values[:_MOST_POINTS]
    spread = (np.arange(len(shown)) * _GOLDEN_RATIO % 1 - 0.5)[:, None, None]
    beside = places + step * (0.24 * spread - 0.12)
    if np.nanmin(values) < 0 < np.nanmax(values):
        panel.axhline(0, color=house.GREY, linewidth=0.5, zorder=0)
    if is_group and places.shape[1] > 1 and not is_course:
        lines = np.stack([beside, shown], axis=-1).reshape(-1, places.shape[1], 2)
        lines = lines[(~np.isnan(lines[..., 1])).sum(axis=1) > 1]
        panel.add_collection(LineCollection(list(lines), colors="#d5d9de", lw=0.5, zorder=1))
    size = 3.2 if step == 1 else 2.4
    for at in range(places.shape[1]):
        colour = COLOURS[at % len(COLOURS)]
        points = beside[..., at].ravel(), shown[..., at].ravel()
        panel.plot(*points, "o", color=colour, markersize=size, alpha=0.45, mew=0)
        x, mean, margin = places[:, at] + 0.2 * step, means[:, at], ends[:, at]
        bars = np.column_stack([mean - margin, mean + margin, np.full(len(x), np.nan)])
        panel.plot(x.repeat(3), bars.ravel(), color=colour, linewidth=1.5, solid_capstyle="butt")
        style = "D-" if is_course else "D"
        panel.plot(x, mean, style, color=colour, lw=1, markersize=1.7 * size, mec="white", mew=0.5)


def course_figure(courses: pd.DataFrame, observed: Observations) -> Figure:
    by_role, conditions = courses.groupby("role", sort=False), observed.conditions
    legend = conditions if len(conditions) > 1 else ()
    with _panels(by_role.ngroups, 2.25 if by_role.ngroups == 4 else 3, 0.5, legend) as made:
        drawn, panels = made
        for panel, (role, curves) in zip(panels, by_role, strict=True):
            panel.axhline(0, color=house.GREY, linewidth=0.5)
            if (start_s := curves["time_s"].min()) < 0:
                panel.axvspan(start_s, 0, color=house.PALE, zorder=0)
            for condition, curve in curves.groupby(CONDITION):
                colour = COLOURS[conditions.index(condition)]
                time_s, mean, margin = curve[["time_s", "mean", "margin"]].to_numpy(float).T
                panel.fill_between(time_s, mean - margin, mean + margin, fc=colour, alpha=0.15)
                panel.plot(time_s, mean, color=colour, linewidth=1.4)
            panel.margins(x=0)
            panel.set_xlabel("Time from onset (s)")
            _name_panel(panel, house.COURSE_TITLES[role], curves["unit"].iloc[0])
        bands = "95% intervals across this person's blocks, or trials where there are none"
        if observed.is_group:
            bands = "95% within-person intervals (Cousineau–Morey)" if legend else "95% intervals"
        caption = (
            f"Each signal's change from the baseline (grey), untransformed. Bands are {bands}."
        )
        return house.finished(drawn, "condition_courses", caption)
