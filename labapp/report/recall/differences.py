"""What differs between the classes: where in the EEG, and in which peripheral measures."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from labapp.analysis.recall.class_differences import CONTRASTS, contrasts, people_with
from labapp.analysis.recall.folds import FOLDS
from labapp.features.recall.eeg_features import split_name
from labapp.features.registry import Feature
from labapp.report.beside_chance import CHANCE_BAND
from labapp.report.drawing import BLUE, GREY, drawing, finished
from labapp.report.number_text import NOTHING
from labapp.report.page_parts import Block, Figure, Section, Table, shown_table
from labapp.report.recall.recall_findings import PAIRS, TARGET_TITLES, RecallFindings

_TITLES = dict(zip(CONTRASTS, ("Positive minus negative", "Excited minus calm"), strict=True))
_LEAST_SCALE = 8.0  # so that chance looks pale
_MAX_LABELS = 64
_SHOWN_SELECTIONS = 5


def differences_section(
    findings: RecallFindings, table: pd.DataFrame, features: Mapping[str, Feature]
) -> Section:
    blocks: list[Block] = [
        "These figures describe all usable trials, and were not used to build the classifiers. "
        "Chance alone keeps about 19 in 20 values between −2 and 2, and among hundreds gives a few "
        "beyond 3."
    ]
    eeg = [name for name, feature in features.items() if feature.role == "eeg"]
    if eeg:
        blocks += _eeg_blocks(table, eeg)
    if any(findings.results.selected.values()):
        blocks.append(_selection_table(findings))
    peripheral = [name for name, feature in features.items() if feature.role != "eeg"]
    if len(scores := contrasts(table, table[sorted(peripheral)]).dropna(how="all")):
        data = scores.rename_axis("feature").reset_index()
        data["definition"] = [features[name].definition for name in scores.index]
        figure = _peripheral_figure(scores, people_with(table, table[peripheral]))
        blocks += [figure, Table("peripheral_differences", "", data)]
    return Section("What differs between the classes?", blocks)


def _eeg_blocks(table: pd.DataFrame, names: list[str]) -> Iterator[Block]:
    places = pd.MultiIndex.from_tuples(map(split_name, names), names=["channel", "hz", "third"])
    thirds = table[names].set_axis(places, axis=1).T
    scores = contrasts(table, thirds.groupby(level=["channel", "hz"], sort=False).mean().T)
    if scores.notna().any(axis=None):
        scores = scores.rename_axis(["channel", "frequency_hz"])
        yield _eeg_figure(scores.dropna(axis=1, how="all"), people_with(table, table[names]))
        yield Table("eeg_differences", "", scores.reset_index())


def _statistic(people: int) -> tuple[str, str]:
    """Return the statistic's letter, and a sentence on it for the caption."""
    if people == 1:
        return "t", " The values are Welch's t between one person's trials, within sessions."
    return "z", (
        f" The values are t tests across {people} participants, each shown as the z score that has "
        "the same p."
    )


def _eeg_figure(scores: pd.DataFrame, people: int) -> Figure:
    letter, meaning = _statistic(people)
    channels = list(scores.index.unique("channel"))
    scale = max(_LEAST_SCALE, scores.abs().max(axis=None))
    with drawing(0.7 + 1.8 * scores.shape[1]) as drawn:
        axes = drawn.subplots(scores.shape[1], sharex=True, squeeze=False)[:, 0]
        for panel, (name, values) in zip(axes, scores.items(), strict=True):
            grid = values.unstack("channel")[channels].sort_index()
            hz = grid.index.to_numpy()
            edges = np.arange(len(channels) + 1) - 0.5, np.append(hz - 1, hz[-1] + 1)
            mesh = panel.pcolormesh(*edges, grid.to_numpy(), cmap="RdBu_r", clim=(-scale, scale))
            panel.set(title=_TITLES[name], ylabel="Frequency (Hz)", yticks=hz[::2], facecolor=GREY)
        ticks = range(0, len(channels), 1 + (len(channels) - 1) // _MAX_LABELS)
        labels = [channels[at][:12] for at in ticks]
        panel.set_xticks(ticks, labels, rotation=90, fontsize=7 if len(ticks) > 32 else 8.5)
        drawn.colorbar(mesh, ax=axes, label=letter, aspect=30, pad=0.015)
        caption = (
            "EEG power over the whole recall, by channel and frequency. Red is more power in the "
            "first class named."
        )
        if scores.isna().any(axis=None):
            caption += " Grey marks too few data."
        return finished(drawn, "eeg_differences", caption + meaning)


def _selection_table(findings: RecallFindings) -> Table:
    selected = {x: counts for x in PAIRS if (counts := findings.results.selected.get(x))}
    data = [(x, *entry) for x, counts in selected.items() for entry in counts.most_common()]
    tops = [counts.most_common(_SHOWN_SELECTIONS) for counts in selected.values()]
    rows = [
        [cell for top in tops for cell in (top[rank] if rank < len(top) else (NOTHING, NOTHING))]
        for rank in range(max(map(len, tops)))
    ]
    headers = [(TARGET_TITLES[x], name) for x in selected for name in ("Feature", "Folds")]
    note = (
        f"A session has {FOLDS} folds. They share most of their training trials, so a feature "
        "that stands out by chance is also kept in many."
    )
    table = pd.DataFrame(data, columns=["target", "feature", "folds"])
    caption = "The EEG features that FCBF kept most often"
    return Table("selected_features", caption, table, shown_table(rows, headers), note)


def _peripheral_figure(scores: pd.DataFrame, people: int) -> Figure:
    letter, meaning = _statistic(people)
    scores = scores.dropna(axis=1, how="all")
    scale = max(_LEAST_SCALE, 1.08 * scores.abs().max(axis=None))
    with drawing(0.9 + 0.17 * len(scores)) as drawn:
        axes = drawn.subplots(1, scores.shape[1], sharey=True, squeeze=False)[0]
        for panel, (name, values) in zip(axes, scores.items(), strict=True):
            panel.axvspan(-2, 2, color=CHANCE_BAND, alpha=0.5, linewidth=0)
            panel.barh(scores.index, values, height=0.6, color=BLUE)
            panel.set(title=_TITLES[name], xlabel=letter, xlim=(-scale, scale))
            panel.locator_params(axis="x", nbins=6, integer=True)
            panel.set_ylim(len(scores) - 0.4, -0.6)
            panel.tick_params(axis="y", length=0, labelsize=8.5)
        caption = (
            "Peripheral features. A bar to the right is a higher value in the first class named; "
            "the grey band is from −2 to 2. peripheral_differences.csv defines each feature."
        )
        return finished(drawn, "peripheral_differences", caption + meaning)
