"""Figures of the signals and their features."""

from itertools import chain

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from labapp.analysis.pictures.normalise import normal_score, ranks
from labapp.analysis.pictures.picture_trials import (
    CHANNELS,
    CLASSES,
    Trials,
    channel_of,
    has_our_features,
)
from labapp.features.picture_dictionary import HEADLINE_FEATURES
from labapp.report.drawing import (
    BLUE,
    COURSE_TITLES,
    GREEN,
    GREY,
    ORANGE,
    PALE,
    PURPLE,
    RED,
    SKY,
    drawing,
    finished,
)
from labapp.report.page_parts import Figure

_CLASS_COLOURS = {"negative": RED, "positive": BLUE, "low": GREEN, "high": PURPLE}
_OTHER_COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, SKY)
MAX_CONDITIONS = len(_OTHER_COLOURS)


def label_sessions(panel: Axes, sessions: list[str]) -> None:
    """Name up to eight sessions on the x axis, by the ends of their names."""
    ticks = range(0, len(sessions), 1 + len(sessions) // 8)
    panel.set(xticks=ticks, xticklabels=[sessions[at][-5:] for at in ticks], xlabel="Session")


def course_figure(courses: pd.DataFrame, error_over: str) -> Figure:
    """Draw the rows of `time_courses.csv`: a panel for each split and signal."""
    splits, roles = courses["split"].unique().tolist(), courses["role"].unique().tolist()
    with drawing(0.6 + 1.9 * len(splits), min(9.0, 1.5 + 2.5 * len(roles))) as drawn:
        axes = drawn.subplots(len(splits), len(roles), sharex=True, sharey="col", squeeze=False)
        for (split, role), curves in courses.groupby(["split", "role"], sort=False):
            panel = axes[splits.index(split), roles.index(role)]
            panel.axhline(0, color=GREY, linewidth=0.5)
            panel.axvspan(curves["time_s"].min(), 0, color=PALE)
            conditions = courses["condition"][courses["split"] == split].unique().tolist()
            for condition, curve in curves.groupby("condition", sort=False):
                colour = _CLASS_COLOURS.get(condition, _OTHER_COLOURS[conditions.index(condition)])
                time_s, mean, sem = curve[["time_s", "mean", "sem"]].to_numpy().T
                panel.fill_between(time_s, mean - sem, mean + sem, color=colour, alpha=0.2, lw=0)
                label = f"{split}: {condition[:30]}" if role == roles[0] else None
                panel.plot(time_s, mean, color=colour, linewidth=1.4, label=label)
            title = f"{COURSE_TITLES[role]}\n({curves['unit'].iloc[0]})"
            axes[0, roles.index(role)].set_title(title, fontsize=9.5)
        for panel, split in zip(axes[:, 0], splits, strict=True):
            panel.set_ylabel(f"By {split.lower()}")
        for panel in axes[-1]:
            panel.set_xlabel("Time (s)")
        drawn.legend(loc="outside lower center", ncols=4)
        caption = (
            "Each signal's change from the baseline (grey) after a picture appears. Bands are one "
            f"standard error across {error_over}, where there are several."
        )
        return finished(drawn, "time_courses", caption)


def movement_figure(trials: Trials, movement: pd.DataFrame) -> Figure:
    """Draw how one participant's features move between days, from their `day_movement`."""
    with drawing(3.6) as drawn:
        levels, example, shares = drawn.subplots(1, 3, width_ratios=(1, 1, 1.05))
        _draw_levels(levels, trials, movement["feature"].tolist())
        _draw_example(example, trials, movement)
        _draw_shares(shares, trials, movement)
        for panel in (levels, example):
            label_sessions(panel, trials.sessions)
        caption = (
            f"How {trials.participant}'s features move between days. Left: each feature's level on "
            "each day, from low (blue) to high (red). Middle: the feature that differs most by "
            "both day and class (medians and quartiles). Right: the share of each feature's "
            "variance, in ranks, that lies between days, and between the classes of its best "
            "target. Both were picked after looking, so even noise shows some class difference."
        )
        return finished(drawn, "day_movement", caption)


def _draw_levels(panel: Axes, trials: Trials, names: list[str]) -> None:
    channels = (*CHANNELS[1:], "other")
    groups = {x: [name for name in names if (channel_of(name) or "other") == x] for x in channels}
    scores = normal_score(ranks(trials.values(list(chain(*groups.values())))))
    levels = np.transpose([scores[rows].mean(axis=0) for rows in trials.days])
    panel.imshow(levels, cmap="RdBu_r", vmin=-1.5, vmax=1.5, aspect="auto", interpolation="nearest")
    sizes = {name: len(group) for name, group in groups.items() if group}
    ends = np.cumsum(list(sizes.values())) - 0.5
    for end in ends[:-1]:
        panel.axhline(end, color="black", linewidth=0.6)
    panel.set_yticks(ends - np.array(list(sizes.values())) / 2, list(sizes))
    panel.set_title("Every feature's level")
    panel.tick_params(length=0)


def _draw_example(panel: Axes, trials: Trials, movement: pd.DataFrame) -> None:
    both = movement["between_days"] * movement["between_classes"].fillna(0)
    name, target = movement[["feature", "target"]].iloc[both.argmax()]
    values, labels = trials.features[name], trials.labels[target]
    for kind, title in enumerate(CLASSES[target]):
        of_class = values.where(labels == kind)
        quartiles = [of_class[rows].quantile([0.25, 0.5, 0.75]) for rows in trials.days]
        low, middle, high = np.transpose(quartiles)
        places = np.arange(len(trials.days)) + 0.2 * kind - 0.1
        panel.vlines(places, low, high, color=_CLASS_COLOURS[title])
        panel.plot(places, middle, "o", color=_CLASS_COLOURS[title], markersize=4.5, label=title)
    panel.set_title(name[:32])
    panel.legend(fontsize=8.5, handletextpad=0.1)


def _draw_shares(panel: Axes, trials: Trials, movement: pd.DataFrame) -> None:
    is_ours = has_our_features(trials.features)
    is_standard = movement["feature"].isin(HEADLINE_FEATURES) | (not is_ours)
    kinds = ("toolbox", ~is_standard, GREY), ("standard", is_standard, BLUE)
    for label, is_shown, colour in kinds:
        days, classes = 100 * movement[["between_days", "between_classes"]][is_shown].to_numpy().T
        panel.plot(days, classes, "o", color=colour, markersize=3.5, alpha=0.7, mew=0, label=label)
    panel.set(title="Day against class", xlabel="Between days (%)", ylabel="Between classes (%)")
    panel.set_xlim(-3, 100)
    if is_ours:
        panel.legend(fontsize=8.5, handletextpad=0.1)
