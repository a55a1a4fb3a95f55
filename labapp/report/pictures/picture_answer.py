"""The opening section: can valence and arousal be predicted in a session that was held out?"""

from collections.abc import Iterator

import numpy as np

from labapp.analysis.chance import SIGNIFICANCE
from labapp.analysis.pictures.describe import hardly_permutes
from labapp.analysis.pictures.picture_accuracies import accuracy_table
from labapp.analysis.scores import ADAPTIVE, FORWARD, REPEAT_LAST, TRIAL_NUMBER, Score, score_table
from labapp.report.cards import (
    NOT_SHOWN,
    OF_A_GROUP,
    accuracy_card,
    sentence,
    smallest_p_sentence,
    untested,
)
from labapp.report.contribution import OwnAnswer, unanswered
from labapp.report.number_text import p_text, percent, span
from labapp.report.page_parts import AnswerCard, Answers, Block, Note, Section, Table, shown_table
from labapp.report.pictures.accuracy_figures import strategy_figure
from labapp.report.pictures.credit import credit_blocks, shares_sentence
from labapp.report.pictures.picture_findings import TARGET_TITLES, TESTED_COLUMNS, PictureFindings
from labapp.wording import counted, listed

# How far repeating the last label may beat its chance before the blocks are in doubt.
_UNEXPLAINED_REPEATS = 0.1


def own_answer(findings: PictureFindings) -> OwnAnswer:
    file = Table("accuracy", "", accuracy_table(findings.scores))
    question = f"Can valence and arousal be predicted {findings.when_tested}?"
    if not findings.corrected_p():
        why_not = f"Predicting valence and arousal was not tested: {_why_not(findings)}"
        return unanswered(question, why_not, [file])
    verdicts = [_verdict(findings, dimension) for dimension in ("valence", "arousal")]
    if findings.is_group:
        verdicts.append(_group_verdict(findings))
    verdict, cautions = " ".join(verdicts), list(_cautions(findings))
    cards = [_card(findings, target) for target in findings.targets]
    blocks: list[Block] = [
        Note(verdict),
        Answers(cards),
        _how_to_read(findings),
        *map(Note, cautions),
        strategy_figure(findings),
        *_about_winnow(findings),
        _headline_table(findings),
        *credit_blocks(findings),
        file,
    ]
    headline = [verdict, *map(sentence, cards), shares_sentence(findings), *cautions]
    return OwnAnswer(Section(question, blocks), list(filter(None, headline)))


def _why_not(findings: PictureFindings) -> str:
    if not findings.people:
        return "no trial has both a measured signal and a label for valence or arousal."
    if all(len(trials.days) == 1 for trials in findings.people):
        return "that needs at least two sessions of one participant."
    return "that needs usable trials in two sessions, and both classes in at least one of them."


def _verdict(findings: PictureFindings, dimension: str) -> str:
    sources = {f"{dimension}_norm": "the pictures' norms", f"{dimension}_self": "the ratings"}
    corrected = findings.corrected_p()
    scores = [score for score in findings.of_targets(ADAPTIVE) if score.target in sources]
    if not scores:
        return f"{dimension.capitalize()} could not be tested."
    above = [score for score in scores if corrected[score.target] < SIGNIFICANCE]
    others = [score for score in scores if corrected[score.target] >= SIGNIFICANCE]

    def figures(some: list[Score]) -> str:
        return listed(f"{percent(score.accuracy)} by {sources[score.target]}" for score in some)

    if not above:
        return (
            f"{dimension.capitalize()} could not be predicted {findings.when_tested}: chance could "
            f"explain its accuracy of {figures(others)}."
        )
    but = f" Chance could explain the {figures(others)}." if others else ""
    return (
        f"{dimension.capitalize()} could be predicted {findings.when_tested}, above chance, with "
        f"an accuracy of {figures(above)}.{but}"
    )


def _group_verdict(findings: PictureFindings) -> str:
    """Say how many participants beat chance, since one person alone can lift a group's mean."""
    above = [_above_chance_in(findings, target) for target in findings.corrected_p()]
    # Somebody with one day, no signals or no ratings has no score to add.
    counts = [score.participants for score in findings.of_targets(ADAPTIVE)]
    everyone = counted(len(findings.people), "participant")
    who = everyone if min(counts) == len(findings.people) else f"{span(counts)} of the {everyone}"
    varies = ", depending on the target" if len(set(above)) > 1 else ""
    return f"These are means of {who}; taken singly, {span(above)} of them beat chance{varies}."


def _above_chance_in(findings: PictureFindings, target: str) -> int:
    by_person = (findings.corrected_p(trials.participant) for trials in findings.people)
    return sum(p_values.get(target, 1) < SIGNIFICANCE for p_values in by_person)


def _card(findings: PictureFindings, target: str) -> AnswerCard:
    title, score = TARGET_TITLES[target], findings.of(target, ADAPTIVE)
    if score is None:
        return untested(title, "Too few sessions with both classes.")
    remarks = []
    if findings.is_group:
        above = _above_chance_in(findings, target)
        remarks.append(f"Above chance in {above} of {counted(score.participants, 'participant')}.")
    elif sessions := findings.by_session(target, ADAPTIVE):
        remarks.append(f"Single sessions: {span(100 * s.accuracy for s in sessions)}%.")
    return accuracy_card(title, score, findings.corrected_p()[target], remarks)


def _how_to_read(findings: PictureFindings) -> str:
    text = (
        "These are balanced accuracies for single trials from the day-adaptive classifier. Each "
        "session was predicted from the same person's other sessions, using its signals but none "
        "of its labels. Chance is what the same procedure scores when blocks of trials swap their "
        "labels; it varies as widely as the grey bars below. The p-values are corrected for "
        f"{counted(len(findings.corrected_p()), 'target')}. "
        + smallest_p_sentence(len(findings.corrected_p()))
    )
    if not findings.on_separate_days:
        text += (
            " The sessions are not known to be on separate days, so this may not hold on a new "
            "day. Below, a “day” means a session."
        )
    if max(findings.corrected_p().values()) >= SIGNIFICANCE:
        text += f" {NOT_SHOWN}"
    if findings.is_group:
        text += f" {OF_A_GROUP}"
    if forward := [s for target in findings.tested if (s := findings.of(target, FORWARD))]:
        text += (
            " Predicting live, from earlier days and earlier trials only, gives "
            f"{span(100 * s.accuracy for s in forward)}%, against "
            f"{span(100 * s.chance for s in forward)}% by chance (see Further analyses)."
        )
    return text


def _cautions(findings: PictureFindings) -> Iterator[str]:
    controls = [score for target in findings.tested if (score := findings.of(target, TRIAL_NUMBER))]
    # As in the headline, the p-values are corrected for the number of targets.
    if timed := [score for score in controls if score.p_value * len(controls) < SIGNIFICANCE]:
        which = listed(f"{TARGET_TITLES[x.target].lower()} ({percent(x.accuracy)})" for x in timed)
        yield (
            f"Caution: a trial's number alone predicts {which}. The labels follow the time in the "
            "session, so drift or tiredness could explain the accuracy above."
        )
    if in_runs := [
        TARGET_TITLES[target].lower()
        for target in findings.tested
        if (score := findings.of(target, REPEAT_LAST))
        and score.accuracy > max(score.chance + _UNEXPLAINED_REPEATS, *score.accuracies[1:])
    ]:
        yield (
            f"Caution: the labels of {listed(in_runs)} come in longer runs than the blocks "
            "explain, so chance and the p-values may be too low. Check that trials shown as one "
            "block share a block number."
        )
    if stuck := [trials.participant for trials in findings.people if hardly_permutes(trials)]:
        yield (
            f"Caution: so few blocks of {listed(stuck)} can swap that permutations often repeat "
            "the true labels. Chance is then too high, and even a real effect may not beat it. "
            "A block swaps only with blocks of the same length in its session."
        )


def _headline_table(findings: PictureFindings) -> Table:
    scores = findings.mixed([ADAPTIVE])
    corrected = {who: findings.corrected_p(who) for who in findings.who}
    table = score_table(scores, TESTED_COLUMNS)
    table["p_holm"] = [corrected[score.participant][score.target] for score in scores]
    if not findings.is_group:
        return Table("headline", "", table)
    rows = []
    for who in findings.who:
        row = [who]
        for target in findings.tested:
            score = findings.of(target, ADAPTIVE, who=who)
            shares = (score.accuracy, score.chance) if score else (np.nan, np.nan)
            row += [*(percent(x, 1) for x in shares), p_text(corrected[who].get(target, np.nan))]
        rows.append(row)
    headers = [(TARGET_TITLES[x], y) for x in findings.tested for y in ("Acc.", "Chance", "p")]
    shown = shown_table(rows, ["Participant", *headers])
    note = "Balanced accuracy. Each row's p-values have Holm's correction for its targets."
    note += " The file has the intervals."
    return Table("headline", "Day-adaptive, for each participant", table, shown, note)


def _about_winnow(findings: PictureFindings) -> Iterator[str]:
    target = findings.tested[0]
    winnow, repeated = findings.of(target, "W-PF-on-error"), findings.of(target, REPEAT_LAST)
    if winnow and repeated:
        yield (
            "The paper's Winnow strategies are told each trial's true label after predicting it, "
            "so they answer another question. Where pictures come in blocks, the last label gives "
            f"the next one away. For {TARGET_TITLES[target].lower()}, Winnow updating on errors "
            f"scores {percent(winnow.accuracy)} here, and {percent(winnow.chance)} by chance; "
            f"repeating the last label, with no physiology, scores {percent(repeated.accuracy)}."
        )
