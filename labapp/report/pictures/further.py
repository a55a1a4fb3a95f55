"""What the paper did not do: live prediction, controls, rationed feedback and day movement."""

from collections.abc import Iterator
from itertools import chain, product

import pandas as pd

from labapp.analysis.pictures.describe import day_movement
from labapp.analysis.pictures.feedback import at_random, when_unsure
from labapp.analysis.scores import (
    ADAPTIVE,
    BLOCK_STARTS,
    FORWARD,
    STRATEGIES,
    TRIAL_NUMBER,
    Score,
    score_table,
)
from labapp.report.number_text import FIGURE_SPACE, NOTHING, percent
from labapp.report.page_parts import Block, Heading, Section, Table, shown_table
from labapp.report.pictures.accuracy_figures import feedback_figure, session_figure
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
from labapp.report.pictures.signal_figures import movement_figure

_FEEDBACK_SHOWN = (*map(at_random, (0, 0.1, 0.5, 1)), *map(when_unsure, (0.25, 0.9)))


def further_section(findings: PictureFindings) -> Section:
    parts = _live(findings), _block_starts(findings), _feedback(findings), _movement(findings)
    return Section("Further analyses", list(chain(*parts)))


def _live(findings: PictureFindings) -> Iterator[Block]:
    yield Heading("Predicting live")
    yield (
        "Day-adaptive also learns from later days, and needs the whole test day before it can "
        "scale it. Forward-only is what a lab could do during a session: it learns from earlier "
        "days, starting from the known directions, and scales each trial by what came before it. "
        "As a control, the last column gives day-adaptive nothing but the trial's number; that "
        "should be at chance."
    )
    strategies = (ADAPTIVE, FORWARD, TRIAL_NUMBER)
    rows = [
        [TARGET_TITLES[target], who, *(cell(findings.of(target, x, who=who)) for x in strategies)]
        for target in findings.tested
        for who in findings.shown
    ]
    yield Table(
        "forward",
        "Live, and the control",
        score_table(findings.mixed(strategies), TESTED_COLUMNS),
        shown_table(rows, ["Target", "Participant", *strategies]),
        f"{CELL_NOTE} These accuracies are balanced. {STAR_NOTE}{findings.others_note}",
        key_columns=1,
    )
    if by_session := [score for score in findings.everyone if score.session]:
        yield session_figure(findings)
        yield Table("by_session", "", score_table(by_session, ("session", *TESTED_COLUMNS)))


def _block_starts(findings: PictureFindings) -> Iterator[Block]:
    if all(len(trials.blocks) == len(trials.numbers) for trials in findings.people):
        return
    yield Heading("Where the previous label is no help")
    yield (
        "On the first trial of a block, the previous label says little. A strategy that reads the "
        "body keeps its accuracy there; one that follows the feedback falls to chance."
    )
    rows = [
        [TARGET_TITLES[x], *(cell(findings.of(x, name, scope=BLOCK_STARTS)) for name in STRATEGIES)]
        for x in findings.tested
    ]
    headers = [(NO_LABELS if at < 2 else TOLD_LABELS, name) for at, name in enumerate(STRATEGIES)]
    yield Table(
        "block_starts",
        findings.caption("The first trial of each block"),
        score_table(findings.mixed(STRATEGIES, BLOCK_STARTS), TESTED_COLUMNS),
        shown_table(rows, ["Target", *headers]),
        f"{CELL_NOTE} {STAR_NOTE}",
        key_columns=1,
    )


def _feedback(findings: PictureFindings) -> Iterator[Block]:
    if not (scores := [s for s in findings.everyone if not pd.isna(s.feedback_share)]):
        return
    yield Heading("How much feedback does Winnow need?")
    yield (
        "The paper leaves open what happens when labels come only now and then. Feedback is worth "
        "asking for where a curve is above both its own chance and the forward-only line, which "
        "needs no feedback."
    )
    yield feedback_figure(findings)
    rows = []
    for strategy, scope in product(("W-PF", "W-PF-on-error"), _FEEDBACK_SHOWN):
        cells = [_rationed(findings.of(x, strategy, scope=scope)) for x in findings.tested]
        rows.append([strategy, scope, *cells])
    columns = ("participant", "target", "strategy", "scope", "feedback_share")
    table = score_table(scores, (*columns, "accuracy", "chance", "uses_test_labels"))
    yield Table(
        "feedback",
        findings.caption("Winnow with less feedback"),
        table.rename(columns={"scope": "asked"}),
        shown_table(rows, ["Strategy", "Asked", *map(TARGET_TITLES.__getitem__, findings.tested)]),
        f"{CELL_NOTE} Then comes the share of trials with feedback. The margin is the winning "
        "side's lead, as a share of all the weight. The file has every setting.",
        key_columns=2,
    )


def _rationed(score: Score | None) -> str:
    return cell(score) + percent(score.feedback_share).rjust(5, FIGURE_SPACE) if score else NOTHING


def _movement(findings: PictureFindings) -> Iterator[Block]:
    movements = ((x, day_movement(x)) for x in findings.people if len(x.days) > 1)
    if not (moved := [(trials, table) for trials, table in movements if len(table)]):
        return
    table = pd.concat([table for _, table in moved])
    yield Heading("How features move between days")
    moving = table["between_days"] > 1 / 4
    yield (
        "A classifier that does not scale each day separately can mistake the day for the emotion. "
        f"Here, {percent(moving.mean())} of the features have more than a quarter of their "
        "variance between days."
    )
    yield movement_figure(*moved[0])
    yield Table("day_movement", "", table)
