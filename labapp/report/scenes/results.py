"""The film study's tables: the paper's Table 1 beside a baseline, and the features kept."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.scenes.rating_errors import DISTANCE, training_means
from labapp.analysis.scenes.viewers import SOURCES, Viewer
from labapp.features.scenes.scene_dictionary import CONTENT, PHYSIOLOGY
from labapp.report.cards import smallest_p_sentence
from labapp.report.number_text import FIGURE_SPACE, NOTHING, decimal, p_text, percent, span, star
from labapp.report.page_parts import Block, Section, Table, shown_table
from labapp.report.scenes.scene_figures import estimates_figure, participants_figure, plane_figure
from labapp.report.scenes.scene_findings import SOURCE_TITLES, SceneFindings

PUBLISHED = {
    "physiology": (0.22, 0.18, 0.21, 0.21, 0.25, 0.28, 0.18, 0.19),
    "content": (0.25, 0.20, 0.19, 0.20, 0.23, 0.24, 0.19, 0.17),
}
"""Table 1 of Soleymani et al.: the mean distance of each of their eight participants."""

_STAR_NOTE = (
    f"* Better than the baseline: the gain's 95% interval is above zero, and p < {SIGNIFICANCE}."
)
_FEATURES_SHOWN = 5
_MIN_SHARE_SHOWN = 0.25


def results_section(findings: SceneFindings) -> Section:
    blocks: list[Block] = [_table_1(findings), _gain_table(findings)]
    if len(findings.audience.axes) > 1:
        blocks.append(
            "The paper gives no baseline, and a distance depends on how widely the viewer's "
            "ratings spread: someone who rates every scene near the middle gets a small distance "
            "from any model. So compare a distance with its own baseline first, and with the "
            "paper's only after that."
        )
    if findings.is_group:
        blocks.append(participants_figure(findings))
    blocks.append(estimates_figure(findings))
    if len(findings.audience.axes) > 1:
        blocks += [_axis_table(findings), plane_figure(findings)]
    return Section("Estimates against ratings", [*blocks, _estimates(findings)])


def _starred(findings: SceneFindings, source: str, measure: str, who: str) -> str:
    score = findings.of(source, measure, who)
    return decimal(score.error, 3) + star(score.beats_baseline) if score else NOTHING


def _widest(findings: SceneFindings, measure: str, who: str) -> pd.Series:
    """Return the row that covers the most scenes. In a group, a source may lack a participant."""
    rows = findings.scores.query("participant == @who and measure == @measure")
    return rows.loc[rows["scenes"].idxmax()]


def _table_1(findings: SceneFindings) -> Table:
    rows, cells = [], []
    for who in findings.who:
        scores = {source: findings.of(source, DISTANCE, who) for source in SOURCES}
        count, baseline = _widest(findings, DISTANCE, who)[["scenes", "baseline_error"]]
        errors = {name: x.error if x else np.nan for name, x in scores.items()}
        p_values = {f"{name}_p": x.corrected_p if x else np.nan for name, x in scores.items()}
        rows.append({"participant": who, "scenes": count, "baseline": baseline} | errors | p_values)
        starred = [_starred(findings, source, DISTANCE, who) for source in SOURCES]
        cells.append([who, str(count), decimal(baseline, 3), *starred])
        cells[-1] += map(p_text, p_values.values())
    if len(findings.audience.axes) > 1:
        means = [decimal(sum(x) / len(x), 3) + FIGURE_SPACE for x in PUBLISHED.values()]
        ranges = [span(values, 2) for values in PUBLISHED.values()]
        for name, values in (("Paper, mean of 8", means), ("Paper, range", ranges)):
            cells.append([name, "64", NOTHING, *values, *[NOTHING] * 4])
    titles = SOURCE_TITLES.values()
    headers = [("Mean distance", title) for title in ("Baseline", *titles)]
    headers += [("Corrected p", title) for title in titles]
    note = (
        f"{_STAR_NOTE} The test is against shuffled ratings, and is corrected for the sources. "
        f"{smallest_p_sentence(len(findings.sources))} "
        "The baseline is the training mean. Fusion selects from both sources' features."
    )
    if len({len(findings.of_source(source)) for source in findings.sources}) > 1:
        note += (
            " Some participants lack a source, so the group's means cover different people; "
            "scores.csv has each mean's own baseline."
        )
    caption = "Leave-one-out distance between estimate and rating (the paper's Table 1)"
    shown = shown_table(cells, ["Participant", "Scenes", *headers])
    return Table("distances", caption, pd.DataFrame(rows), shown, note)


def _gain_table(findings: SceneFindings) -> Table:
    def cell(source: str, who: str) -> str:
        if not (score := findings.of(source, DISTANCE, who)):
            return NOTHING
        values = score.baseline_error - score.error, score.gain_low, score.gain_high
        return "{} ({} to {})".format(*(decimal(value, 3) for value in values))

    cells = [[who, *(cell(source, who) for source in SOURCES)] for who in findings.who]
    shown = pd.DataFrame(cells, columns=["Participant", *SOURCE_TITLES.values()])
    return Table("scores", "Gain over the baseline, with its 95% interval", findings.scores, shown)


def _axis_table(findings: SceneFindings) -> Table:
    axes, cells = findings.audience.axes, []
    for who in findings.who:
        cells.append([who])
        for axis in axes:
            cells[-1].append(decimal(_widest(findings, axis, who)["baseline_error"], 3))
            cells[-1] += [_starred(findings, source, axis, who) for source in SOURCES]
    titles = ("Baseline", *SOURCE_TITLES.values())
    headers = [(axis.capitalize(), title) for axis in axes for title in titles]
    table = findings.scores[findings.scores["measure"] != DISTANCE]
    shown = shown_table(cells, ["Participant", *headers])
    note = f"{_STAR_NOTE} Here p is corrected for all the tests in a row of the table."
    return Table("axis_errors", "Mean absolute error on each scale", table, shown, note)


def _estimates(findings: SceneFindings) -> Table:
    tables = []
    for validation in findings.validations:
        viewer, keys = validation.viewer, ["participant", "session", "trial", "stimulus"]
        table = viewer.scenes[keys].assign(source=validation.source)
        parts = {"rating": viewer.ratings, "estimate": validation.estimates}
        for part, values in (parts | {"baseline": training_means(viewer.ratings)}).items():
            table[[f"{axis}_{part}" for axis in viewer.axes]] = values
        tables.append(table)
    return Table("estimates", "", pd.concat(tables, ignore_index=True))


def features_section(findings: SceneFindings) -> Section:
    columns = ["source", "scale", "feature", "share_of_folds", "mean_weight", "correlation"]
    table = pd.DataFrame(list(_feature_rows(findings)), columns=columns)
    often = table[(table["share_of_folds"] >= _MIN_SHARE_SHOWN) & (table["source"] != "fusion")]
    top = often.groupby(["source", "scale"], sort=False).head(_FEATURES_SHOWN)
    rows = []
    for row in top.itertuples():
        numbers = percent(row.share_of_folds), decimal(row.mean_weight, 3), decimal(row.correlation)
        rows.append([SOURCE_TITLES[row.source], row.scale.capitalize(), row.feature, *numbers])
    shown = shown_table(rows, ["Source", "Scale", "Feature", "Kept in", "Weight", "Correlation"])
    averaged = ", averaged over participants" if findings.is_group else ""
    note = (
        f"Up to {_FEATURES_SHOWN} features that were kept in a quarter of the folds or more. A "
        "weight is the change in the estimate per standard deviation of the feature, averaged over "
        f"all folds. The correlation is with the rating, over all scenes{averaged}. The file also "
        "has the other features and the fusion. Each scene's values are in features.csv, and their "
        "definitions in feature_dictionary.csv."
    )
    caption = "Features that the models kept" if len(top) else ""
    blocks: list[Block] = [
        "The paper found facial EMG and skin conductance the most telling signals, and audio "
        "energy and colour variance the most telling content. Folds share nearly all their "
        "scenes, so a feature that fits by luck is also kept in most of them. Read this list "
        "only for a source that beats the baseline."
        if len(top)
        else "No feature was kept in even a quarter of the folds.",
        Table("feature_weights", caption, table, shown, note, key_columns=2),
    ]
    return Section("What the estimates rest on", blocks)


def _feature_rows(findings: SceneFindings) -> Iterator[tuple]:
    for source in findings.sources:
        validations = findings.of_source(source)
        for at, axis in enumerate(findings.audience.axes):
            weights = np.concatenate([validation.weights[:, at] for validation in validations])
            by_viewer = [_correlations(x.viewer, source, at) for x in validations]
            correlations = pd.concat(by_viewer, axis=1).mean(axis=1)
            shares, means = (weights != 0).mean(axis=0), weights.mean(axis=0)
            for place in np.argsort(-np.abs(means), kind="stable"):
                name = SOURCES[source][place]
                if pd.notna(correlations[name]):
                    yield source, axis, name, shares[place], means[place], correlations[name]


def _correlations(viewer: Viewer, source: str, axis_index: int) -> pd.Series:
    table = viewer.features(source).assign(rating=viewer.ratings[:, axis_index])
    return table.corr(min_periods=3)["rating"].drop("rating")


def feature_files(findings: SceneFindings) -> list[Table]:
    scenes = findings.audience.scenes.rename(columns={"clip": "checksum"}).dropna(axis=1, how="all")
    used = [feature for name, feature in (PHYSIOLOGY | CONTENT).items() if name in scenes]
    rows = [(feature.name, feature.unit, feature.definition) for feature in used]
    dictionary = pd.DataFrame(rows, columns=["column", "unit", "definition"])
    return [Table("features", "", scenes), Table("feature_dictionary", "", dictionary)]
