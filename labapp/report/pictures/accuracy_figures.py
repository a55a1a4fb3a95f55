"""Figures of accuracies, each beside its chance level."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from labapp.analysis.pictures.feedback import AT_RANDOM, SCOPES, WHEN_UNSURE
from labapp.analysis.pictures.picture_trials import CHANNELS
from labapp.analysis.scores import (
    ADAPTIVE,
    FORWARD,
    REPEAT_LAST,
    RULE,
    STATIC_STANDARD,
    STRATEGIES,
    Score,
)
from labapp.report.beside_chance import CHANCE_BAND, draw_beside_chance
from labapp.report.drawing import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, drawing, finished
from labapp.report.page_parts import Figure
from labapp.report.pictures.picture_findings import TARGET_TITLES, PictureFindings
from labapp.report.pictures.published import CHANNEL_MEANS
from labapp.report.pictures.signal_figures import label_sessions

_LEGEND: dict[str, Any] = {"loc": "outside lower center", "ncols": 4, "columnspacing": 1.6}


def _panels(drawn: Drawing, findings: PictureFindings) -> list[tuple[Axes, str]]:
    axes = drawn.subplots(1, len(findings.tested), sharex=True, sharey=True, squeeze=False)[0]
    for panel, target in zip(axes, findings.tested, strict=True):
        panel.set_title(TARGET_TITLES[target])
    return list(zip(axes, findings.tested, strict=True))


def _mark(colour: str, label: str, **style: Any) -> Line2D:
    style = {"marker": "o", "linestyle": ""} | style
    return Line2D([], [], color=colour, label=label, **style)


def strategy_figure(findings: PictureFindings) -> Figure:
    strategies = (ADAPTIVE, FORWARD, RULE, STATIC_STANDARD, *STRATEGIES[1:])
    order = [name for name in strategies if any(findings.of(x, name) for x in findings.tested)]
    has_two_kinds = STATIC_STANDARD in order and "D-CV" in order
    with drawing(1.2 + 0.25 * len(order)) as drawn:
        for panel, target in _panels(drawn, findings):
            for row, strategy in enumerate(order):
                if score := findings.of(target, strategy):
                    colour = ORANGE if score.uses_test_labels else BLUE
                    draw_beside_chance(panel, row, score, colour)
            panel.set(yticks=range(len(order)), yticklabels=order, ylim=(len(order) - 0.5, -0.5))
            panel.set(xlabel="Accuracy (%)")
            if has_two_kinds:
                panel.axhline(order.index("D-CV") - 0.5, color=GREY, linewidth=0.6, linestyle="--")
        panel.set_xlim(max(0, min(35, min(axes.dataLim.x0 for axes in drawn.axes) - 3)), 100)
        marks = [_mark(BLUE, "No test labels"), _mark(ORANGE, "Told the test labels")]
        drawn.legend(handles=[*marks, Patch(color=CHANCE_BAND, label="Chance")], **_LEGEND)
        caption = (
            "Every strategy, with its 95% interval, beside its own chance. A grey bar holds the "
            "middle 90% of the scores with permuted blocks, so only a dot to its right can beat "
            "chance; the bars are not corrected for the number of tests. The names are "
            "explained below and under “The paper's analysis”."
        )
        if has_two_kinds:
            caption += (
                " Strategies above the dashed line use the standard measures, and those below it "
                "use the paper's toolbox features."
            )
        if findings.is_group:
            caption += " The dots are means of the group."
        return finished(drawn, "strategies", caption)


def channel_figure(findings: PictureFindings) -> Figure:
    channels = [name for name in CHANNELS if any(s.channel == name for s in findings.overall)]
    titles = {"W-PF": "W-PF, told the test labels", ADAPTIVE: "Day-adaptive, no test labels"}
    colours = {"valence": BLUE, "arousal": RED}
    with drawing(3.4) as drawn:
        for panel, strategy in zip(drawn.subplots(1, 2, sharey=True), titles, strict=True):
            for dimension, colour in colours.items():
                targets = [target for target in findings.tested if target.startswith(dimension)]
                cells = [[findings.of(x, strategy, name) for x in targets] for name in channels]
                accuracy, chance = np.transpose([_mean_percent(scores) for scores in cells])
                panel.plot(accuracy, "o-", color=colour)
                panel.plot(chance, "_:", color=colour, linewidth=1)
            panel.set(title=titles[strategy], xticks=range(len(channels)), xticklabels=channels)
        drawn.axes[0].set_ylabel("Accuracy (%)")
        drawn.axes[0].plot([CHANNEL_MEANS[name] for name in channels], "x", color="black")
        marks = [_mark(c, name.capitalize(), linestyle="-") for name, c in colours.items()]
        marks.append(_mark("black", "Published, both together", marker="x"))
        drawn.legend(handles=[*marks, _mark(GREY, "Chance", marker="", linestyle=":")], **_LEGEND)
        caption = "Fig. 1. Channel by emotion: the mean accuracy over norms and ratings."
        return finished(drawn, "fig1_channel_by_emotion", caption)


def _mean_percent(scores: Sequence[Score | None]) -> np.ndarray:
    pairs = [(score.accuracy, score.chance) for score in scores if score]
    return 100 * np.mean(pairs or [(np.nan, np.nan)], axis=0)


def session_figure(findings: PictureFindings) -> Figure:
    sessions = list(dict.fromkeys(name for trials in findings.people for name in trials.sessions))
    colours = {ADAPTIVE: BLUE, FORWARD: GREEN}
    with drawing(2.7) as drawn:
        for panel, target in _panels(drawn, findings):
            for strategy, colour in colours.items():
                scores = {score.session: score for score in findings.by_session(target, strategy)}
                accuracy, chance = np.transpose([_mean_percent([scores.get(x)]) for x in sessions])
                panel.plot(accuracy, "o-", color=colour, markersize=4.5)
                panel.plot(chance, "_:", color=colour, linewidth=1)
            label_sessions(panel, sessions)
        drawn.axes[0].set_ylabel("Balanced accuracy (%)")
        marks = [_mark(colour, name, linestyle="-") for name, colour in colours.items()]
        drawn.legend(handles=[*marks, _mark(GREY, "Chance", marker="", linestyle=":")], **_LEGEND)
        caption = (
            "Each session on its own. In the first, forward-only has no earlier day to learn from, "
            "and can only follow the known directions."
        )
        return finished(drawn, "sessions", caption)


def feedback_figure(findings: PictureFindings) -> Figure:
    colours = {"W-PF": ORANGE, "W-PF-on-error": PURPLE, REPEAT_LAST: GREY}
    with drawing(3.7) as drawn:
        for panel, target in _panels(drawn, findings):
            for strategy, colour in colours.items():
                share, accuracy, chance = _feedback_curve(findings, target, strategy, AT_RANDOM)
                panel.plot(share, accuracy, "o-", color=colour, ms=3.5, linewidth=1.2)
                if strategy != REPEAT_LAST:
                    panel.plot(share, chance, ":", color=colour, linewidth=1.2)
                    share, accuracy, _ = _feedback_curve(findings, target, strategy, WHEN_UNSURE)
                    panel.plot(share, accuracy, "^", color=colour, fillstyle="none", ms=5.5)
            if forward := findings.of(target, FORWARD):
                panel.axhline(100 * forward.accuracy, color=GREEN, linewidth=1.2)
            panel.set(xlabel="Trials with feedback (%)", xticks=range(0, 101, 25))
        drawn.axes[0].set_ylabel("Accuracy (%)")
        marks = [_mark(colour, name, linestyle="-", ms=3.5) for name, colour in colours.items()]
        marks += [
            _mark(GREEN, "forward-only, no feedback", marker="", linestyle="-"),
            _mark("black", "Asked at random", linestyle="-", ms=3.5),
            _mark("black", "Asked when unsure", marker="^", fillstyle="none"),
            _mark("black", "Chance, asked at random", marker="", linestyle=":"),
        ]
        drawn.legend(handles=marks, **_LEGEND)
        caption = (
            "Accuracy against the share of trials whose label is revealed. Winnow is unsure when "
            "its vote is close; each triangle is one limit for how close. Forward-only is a "
            "balanced accuracy."
        )
        return finished(drawn, "feedback", caption)


def _feedback_curve(findings: PictureFindings, target: str, strategy: str, way: str) -> np.ndarray:
    """Return the shares with feedback, the accuracies and their chance levels, all in percent."""
    scores = (findings.of(target, strategy, scope=scope) for scope in SCOPES[way])
    points = sorted((x.feedback_share, x.accuracy, x.chance) for x in scores if x)
    return 100 * np.reshape(points, (-1, 3)).T
