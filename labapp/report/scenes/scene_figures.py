"""Estimated against rated points, and one scene's signals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from labapp.analysis.scenes.rating_errors import DISTANCE
from labapp.features.scenes.scene_measures import SceneMeasures
from labapp.report.drawing import BLUE, GREEN, GREY, ORANGE, PAGE_WIDTH_IN, drawing, finished
from labapp.report.number_text import decimal
from labapp.report.page_parts import Figure
from labapp.report.scenes.scene_findings import SOURCE_TITLES, SceneFindings
from labapp.report.session_overview import MeasuredSession
from labapp.roles import TITLES

_COLOURS = {"physiology": BLUE, "content": ORANGE, "fusion": GREEN}
_SCALE = {"xlim": (-0.05, 1.05), "ylim": (-0.05, 1.05), "aspect": "equal"}
_TICKS = {"xticks": (0, 0.5, 1), "yticks": (0, 0.5, 1)}
# The paper's four panels come first.
_PANELS = ("rsp", "sc", "pulse", "frontalis", "zyg", "cor", "ecg", "temperature")


def _width_in(findings: SceneFindings) -> float:
    return min(PAGE_WIDTH_IN, 3.2 * len(findings.sources))


def estimates_figure(findings: SceneFindings) -> Figure:
    scales, sources = findings.audience.axes, findings.sources
    with drawing(3.05 * len(scales), _width_in(findings)) as drawn:
        grid = drawn.subplots(len(scales), len(sources), squeeze=False)
        for column, source in enumerate(sources):
            validations = findings.of_source(source)
            rated = np.concatenate([validation.viewer.ratings for validation in validations])
            estimated = np.concatenate([validation.estimates for validation in validations])
            style = {"s": 16 if len(rated) < 150 else 7, "alpha": 0.55, "linewidths": 0}
            for row, scale in enumerate(scales):
                axes = grid[row, column]
                axes.plot((0, 1), (0, 1), color=GREY, linewidth=0.8)
                axes.axhline(rated[:, row].mean(), color=GREY, linewidth=0.8, linestyle=":")
                axes.scatter(rated[:, row], estimated[:, row], color=_COLOURS[source], **style)
                axes.set(xlabel=f"Rated {scale}", ylabel=f"Estimated {scale}", **_SCALE, **_TICKS)
            grid[0, column].set_title(SOURCE_TITLES[source])
        whose = ", for all participants" if findings.is_group else ""
        caption = (
            f"Each scene's estimate against its rating{whose}. Perfect estimates would lie on the "
            "diagonal. Those of a model that has learnt nothing lie around the dotted mean."
        )
        return finished(drawn, "estimated_against_rated", caption)


def plane_figure(findings: SceneFindings) -> Figure:
    """Draw the scenes of the first participant with the most sources, whatever the result."""
    codes = [validation.viewer.participant for validation in findings.validations]
    code = max(codes, key=codes.count)
    validations = [x for x in findings.validations if x.viewer.participant == code]
    with drawing(3.3, _width_in(findings)) as drawn:
        grid = drawn.subplots(1, len(validations), squeeze=False)[0]
        for axes, validation in zip(grid, validations, strict=True):
            source, rated = validation.source, validation.viewer.ratings
            score = findings.of(source, DISTANCE, code)
            lines = list(np.stack([rated, validation.estimates], axis=1))
            axes.add_collection(LineCollection(lines, colors="#c3c9d0", linewidths=0.6, zorder=1))
            axes.scatter(*rated.T, s=20, facecolors="white", edgecolors=GREY, linewidths=0.8)
            axes.scatter(*validation.estimates.T, s=14, color=_COLOURS[source], linewidths=0)
            title = f"{SOURCE_TITLES[source]}: {decimal(score.error, 3)}"
            axes.set(title=title, xlabel="Valence", ylabel="Arousal", **_SCALE, **_TICKS)
        caption = (
            f"{code}'s scenes in the valence-arousal plane. A line joins each rating (open) to its "
            "estimate (filled); the title gives the lines' mean length."
        )
        return finished(drawn, "valence_arousal_plane", caption)


def participants_figure(findings: SceneFindings) -> Figure:
    people = findings.scores[findings.scores["participant"].isin(findings.who[:-1])]
    distances = people[people["measure"] == DISTANCE]
    limits = (0, 1.1 * distances[["error", "baseline_error"]].max(axis=None) + 0.01)
    with drawing(3.2, _width_in(findings)) as drawn:
        grid = drawn.subplots(1, len(findings.sources), squeeze=False)[0]
        for axes, source in zip(grid, findings.sources, strict=True):
            rows, colour = distances[distances["source"] == source], _COLOURS[source]
            fills = np.where(rows["beats_baseline"], colour, "white")
            axes.plot(limits, limits, color=GREY, linewidth=0.8)
            points = rows["baseline_error"], rows["error"]
            axes.scatter(*points, c=fills, edgecolors=colour, zorder=3)
            axes.set(title=SOURCE_TITLES[source], xlim=limits, ylim=limits, aspect="equal")
            axes.set(xlabel="Baseline's distance", ylabel="Model's distance")
        caption = (
            "A point for each participant. Below the diagonal, the model comes closer than the "
            "baseline; a filled point does so by more than chance."
        )
        return finished(drawn, "participants", caption)


def signals_figure(sessions: Sequence[MeasuredSession[SceneMeasures]]) -> Figure | None:
    session = next((candidate for candidate in sessions if candidate.measures.excerpt), None)
    excerpt = session.measures.excerpt if session else None
    if not session or not excerpt or not excerpt.outlines:
        return None
    roles = [role for role in _PANELS if role in excerpt.outlines]
    trial, quality = excerpt.trial, session.measures.quality
    left_out = set(quality["role"][(quality["trial"] == trial["trial"]) & ~quality["usable"]])
    with drawing(0.6 + 1.05 * len(roles)) as drawn:
        panels = drawn.subplots(len(roles), sharex=True, squeeze=False)[:, 0]
        for axes, role in zip(panels, roles, strict=True):
            axes.axvspan(excerpt.start_s, 0, color="#eef1f4", linewidth=0)
            axes.axvline(0, color=GREY, linewidth=0.8)
            axes.fill_between(*excerpt.outlines[role], color=BLUE, linewidth=0.8)
            title = f"{TITLES[role]} ({session.measures.units[role]})"
            if role in left_out:
                title += ", left out of the analysis"
            axes.set_title(title, loc="left")
            axes.ticklabel_format(axis="y", useOffset=False)
        panels[-1].set(xlim=(excerpt.start_s, trial["duration_s"]), xlabel="Time in the scene (s)")
        return finished(drawn, "scene_signals", _signals_caption(session, trial, excerpt.start_s))


def _signals_caption(session: MeasuredSession, trial: dict, start_s: float) -> str:
    name = f" ({trial['stimulus']})" if pd.notna(trial["stimulus"]) else ""
    caption = (
        f"Raw signals during one scene{name}, as in the paper's Figure 1: "
        f"{session.name}, trial {trial['trial']}."
    )
    if start_s < 0:
        caption += " The neutral clip is shaded."
    if pd.notna(arousal := trial.get("arousal_rating")):
        caption += (
            f" Of that session's cleanest scenes, it was rated the most exciting "
            f"({arousal:g}, on a scale from 0 to 1). It was chosen by that rating, not by how "
            "its signals look."
        )
    return caption
