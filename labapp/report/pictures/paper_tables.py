"""The paper's tables and figure for these data, with its published values alongside."""

from collections.abc import Iterator

import numpy as np

from labapp.analysis.pictures.describe import subsampling_losses, top_features
from labapp.analysis.pictures.paper_strategies import TOP_FEATURES
from labapp.analysis.pictures.picture_trials import CHANNELS
from labapp.analysis.scores import ADAPTIVE, STRATEGIES, score_table, select
from labapp.report.number_text import NOTHING, percent
from labapp.report.page_parts import Block, Bullets, Heading, Section, Table, shown_table
from labapp.report.pictures import published
from labapp.report.pictures.accuracy_figures import channel_figure
from labapp.report.pictures.anova_tables import anova_blocks
from labapp.report.pictures.picture_findings import (
    CELL_NOTE,
    NO_LABELS,
    STAR_NOTE,
    TARGET_TITLES,
    TESTED_COLUMNS,
    TOLD_LABELS,
    PictureFindings,
    cell,
)
from labapp.wording import listed

_PAPERS = STRATEGIES[1:]
_GLOSSARY = (
    "D-CV: one support vector machine (SVM), trained on the other days together.",
    "W-PF: Winnow, a weighted vote of one SVM per training day, all on the five best features of "
    "those days pooled. The weights change after every trial.",
    "W-SF: the same, but each SVM has its own day's five best features.",
    "on-error: the weights change only when the vote was wrong. The paper can be read either way.",
    "repeat-last: the previous trial's label, with no physiology.",
)


def paper_section(findings: PictureFindings) -> Section:
    blocks: list[Block] = [f"This section repeats the analysis of {published.CITATION}."]
    if findings.tested:
        blocks += [Bullets(_GLOSSARY), _table_3(findings)]
    else:
        blocks.append(
            "Table III, Fig. 1 and the ANOVAs need a day to hold out, and cannot be given."
        )
    blocks += [*_subsampling(findings), *_table_2(findings)]
    if findings.tested:
        blocks += [Heading("Each channel alone"), *_channels(findings), *anova_blocks(findings)]
    return Section("The paper's analysis", blocks)


def _table_3(findings: PictureFindings) -> Table:
    rows = []
    for target in findings.tested:
        title, values = TARGET_TITLES[target], published.ACCURACY[target]
        for who in findings.shown:
            rows.append([title, who, *(cell(findings.of(target, x, who=who)) for x in _PAPERS)])
        rows.append([title, "Published", *(_published(values.get(x)) for x in _PAPERS)])
    table = score_table(findings.mixed(_PAPERS), TESTED_COLUMNS)
    table["published_mean"] = [
        np.mean(published.ACCURACY[target].get(strategy, np.nan)) / 100
        for target, strategy in zip(table["target"], table["strategy"], strict=True)
    ]
    headers = [(NO_LABELS if name == "D-CV" else TOLD_LABELS, name) for name in _PAPERS]
    return Table(
        "table3_strategies",
        "Table III. The training strategies, with features from all channels",
        table,
        shown_table(rows, ["Target", "Participant", *headers]),
        f"{CELL_NOTE} {STAR_NOTE} Published: the mean and [range] of four people; the paper took "
        f"chance to be 50%.{findings.others_note}",
        key_columns=1,
    )


def _published(percents: tuple[int, ...] | None) -> str:
    return f"{np.mean(percents):.2f} [{min(percents)}–{max(percents)}]" if percents else ""


def _subsampling(findings: PictureFindings) -> Iterator[Block]:
    table = subsampling_losses(findings.people)
    if table.empty:
        return
    table["published_share_lost"] = table["target"].map(published.SHARE_LOST)
    lost = table.groupby("target", sort=False)[["share_lost", "published_share_lost"]].mean()
    shares = listed(
        f"{percent(ours)} of the {target.partition('_')[0]} trials (published: {percent(theirs)})"
        for target, (ours, theirs) in lost.iterrows()
    )
    yield (
        f"These strategies balance each day's ratings by leaving trials out. That lost {shares}. "
        "subsampling.csv has the counts."
    )
    yield Table("subsampling", "", table)


def _table_2(findings: PictureFindings) -> Iterator[Block]:
    yield Heading("Each day's best features")
    table = top_features(findings.people)
    if table.empty:
        yield "No session has usable trials of both classes, so no feature can be ranked."
        return
    target = table["target"].iloc[0]
    of_target = table[table["target"] == target]
    if findings.shown != findings.who:
        of_target = of_target[of_target["participant"] == of_target["participant"].iloc[0]]
    texts = of_target["feature"] + of_target["chi_square"].map(" ({:.0f})".format)
    of_target = of_target.assign(text=texts.where(of_target["chi_square"] > 0, NOTHING))
    rows = [
        [who, session, *day["text"]]
        for (who, session), day in of_target.groupby(["participant", "session"], sort=False)
    ]
    for day, top in enumerate(published.TOP_FEATURES if target == "valence_norm" else (), start=1):
        rows.append(["Published S1", day, *(f"{name} ({score})" for name, score in top.items())])
    rows = [row + [NOTHING] * (2 + TOP_FEATURES - len(row)) for row in rows]
    yield Table(
        "table2_top_features",
        f"Table II. Each day's top five by chi-square, for {TARGET_TITLES[target].lower()}",
        table,
        shown_table(rows, ["Participant", "Session", *map(str, range(1, TOP_FEATURES + 1))]),
        "Scores are in brackets. A dash means that all remaining features scored 0, so the first "
        "of them in the feature table was used. A score is not a significance test: with blocks, "
        "slow drift alone can give a high one. The file has every target and participant.",
        key_columns=1,
    )


def _channels(findings: PictureFindings) -> Iterator[Block]:
    channels = [name for name in CHANNELS if select(findings.overall, channel=name)]
    if len(channels) == 1:
        yield (
            f"No feature's name starts with a channel ({listed(CHANNELS[1:])}), so none is tested "
            "alone."
        )
        return
    yield channel_figure(findings)
    rows = []
    for strategy in (ADAPTIVE, "D-CV", "W-PF", "W-SF"):
        name = f"{strategy} †" if strategy.startswith("W-") else strategy
        for target in findings.tested:
            cells = [cell(findings.of(target, strategy, x), is_starred=False) for x in channels]
            rows.append([name, TARGET_TITLES[target], *cells])
        if strategy == "W-PF":
            means = [f"{published.CHANNEL_MEANS[x]:.2f}" for x in channels]
            rows.append([name, "Published mean", *means])
    scores = [score for score in select(findings.overall) if score.strategy in STRATEGIES]
    yield Table(
        "channels",
        findings.caption("Accuracy by channel"),
        score_table(scores, TESTED_COLUMNS),
        shown_table(rows, ["Strategy", "Target", *channels]),
        f"{CELL_NOTE} † Told each test label after predicting it. The file has every strategy"
        + (", and accuracy.csv every participant." if findings.is_group else "."),
        key_columns=1,
    )
