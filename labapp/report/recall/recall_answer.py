"""The opening section: can the recalled emotion be predicted from a single trial?"""

from collections.abc import Sequence
from dataclasses import replace

from labapp.analysis.recall.recall_accuracies import (
    EEG,
    FUSION,
    MIN_TRIALS_PER_CLASS,
    PERIPHERAL,
    SELECTED,
    TARGETS,
)
from labapp.analysis.scores import Score
from labapp.report.cards import (
    NOT_SHOWN,
    OF_A_GROUP,
    accuracy_card,
    sentence,
    smallest_p_sentence,
    untested,
)
from labapp.report.contribution import OwnAnswer, unanswered
from labapp.report.number_text import NOTHING, p_equals, p_text, percent
from labapp.report.page_parts import AnswerCard, Answers, Block, Note, Section, Table, shown_table
from labapp.report.recall.recall_findings import TARGET_TITLES, RecallFindings, method_title
from labapp.wording import counted, listed

_QUESTION = "Can the recalled emotion be predicted from a single trial?"
_QUESTIONS = {
    "three-classes": "the three classes apart",
    "negative-positive": "negative from positive",
    "negative-calm": "negative from calm",
    "positive-calm": "positive from calm",
}
_SOURCES = {
    PERIPHERAL: "peripheral signals",
    EEG: "EEG",
    SELECTED: "EEG after FCBF",
    FUSION: "fused EEG and peripheral signals",
}
_FEW_TRIALS = 100


def own_answer(findings: RecallFindings, on_eyes: Sequence[str]) -> OwnAnswer:
    if not findings.targets:
        return unanswered(
            _QUESTION,
            "Predicting the recalled emotion was not tested: that needs a session with at least "
            f"{MIN_TRIALS_PER_CLASS} usable trials in each of two classes.",
        )
    verdict, cards = _verdict(findings), [_card(findings, target) for target in TARGETS]
    blocks: list[Block] = [Note(verdict), Answers(cards), *_how_to_read(findings)]
    if findings.is_group:
        blocks.append(_participant_table(findings))
    return OwnAnswer(Section(_QUESTION, blocks), [verdict, *map(sentence, cards), *on_eyes])


def _verdict(findings: RecallFindings) -> str:
    mains = findings.mains
    above = [score.target for score in mains if findings.beats_chance(score)]
    at_chance = [_QUESTIONS[x] for x in findings.targets if x not in above]
    lacking = [_QUESTIONS[x] for x in TARGETS if x not in findings.targets]
    rest = f" There were too few trials for telling {listed(lacking)}." if lacking else ""
    if any(_rival(findings, score) for score in mains):
        rest += " A method that was not fixed beforehand did beat chance: take that as exploratory."
    if not above:
        if _has_few_trials(findings):
            rest += " With so few trials, only a large effect could have shown."
        return (
            "The recalled emotion could not be predicted: the main classifier did no better than "
            f"chance could explain, given the {counted(len(mains), 'comparison')} made.{rest}"
        )
    if len(above) == len(TARGETS):
        return (
            "The recalled emotion could be predicted above chance: among the three classes, and in "
            "each pair of them."
        )
    but = f" Chance could explain its accuracy at telling {listed(at_chance)}." if at_chance else ""
    which = listed(map(_QUESTIONS.get, above))
    return f"The main classifier beat chance at telling {which}.{but}{rest}"


def _has_few_trials(findings: RecallFindings) -> bool:
    return max(score.trials for score in findings.overall) < _FEW_TRIALS


def _method(score: Score) -> str:
    return f"{score.strategy} on {_SOURCES[score.channel]}"


def _rival(findings: RecallFindings, main: Score) -> str:
    """Return a sentence on another method that beat chance where the main one did not, or ""."""
    above = list(filter(findings.beats_chance, findings.all_of(main.target)))
    if findings.beats_chance(main) or not above:
        return ""
    best = min(above, key=findings.corrected_p)
    p_value = p_equals(findings.corrected_p(best))
    return f"But {_method(best)} beat chance, with {percent(best.accuracy)} ({p_value})."


def _card(findings: RecallFindings, target: str) -> AnswerCard:
    title, score = TARGET_TITLES[target], findings.main(target)
    if score is None:
        return untested(title, "Too few usable trials.")
    remarks = [f"{method_title(score.channel, score.strategy)}; {counted(score.trials, 'trial')}."]
    if findings.is_group:
        method = score.channel, score.strategy
        singly = [findings.of(target, *method, who) for who in findings.participants]
        above = sum(map(findings.beats_chance, filter(None, singly)))
        remarks.append(f"Above chance in {above} of {counted(score.participants, 'participant')}.")
    if rival := _rival(findings, score):
        remarks.append(rival)
    answer = accuracy_card(title, score, findings.corrected_p(score), remarks)
    return replace(answer, verdict="Not by this method", tone="unknown") if rival else answer


def _how_to_read(findings: RecallFindings) -> list[str]:
    mains = findings.mains
    text = (
        f"These are balanced accuracies of the {listed(dict.fromkeys(map(_method, mains)))}: the "
        "method that was fixed beforehand, not the best of those below. Each trial was predicted "
        "from other parts of the same session. Chance is what the whole procedure scores when the "
        f"labels are shuffled. The p-values are corrected for {counted(len(mains), 'comparison')}. "
        + smallest_p_sentence(len(mains))
    )
    if not all(map(findings.beats_chance, mains)):
        text += f" {NOT_SHOWN}"
    if findings.is_group:
        text += f" {OF_A_GROUP}"
    limits = (
        "The classes are what each cue asked for; nobody checked what was felt. Whatever differs "
        "between them counts, including eye movements, muscle tension and the effort of "
        "remembering. Nothing here shows that a classifier would work on another day or person."
    )
    if _has_few_trials(findings):
        limits += " Accuracies from so few trials are rough."
    return [text, limits]


def _participant_table(findings: RecallFindings) -> Table:
    rows, data = [], []
    for who in findings.who:
        cells = []
        for score in (findings.main(target, who) for target in findings.targets):
            if score is None:
                cells += [NOTHING] * 2
                continue
            p_value = findings.corrected_p(score)
            cells += [percent(score.accuracy, 1), p_text(p_value)]
            figures = score.accuracy, score.chance, p_value, score.ci_low, score.ci_high
            data.append((who, score.target, score.channel, *figures))
        sources = dict.fromkeys(row[2] for row in data if row[0] == who)
        rows.append([who, ", ".join(sources), *cells])
    headers = [(TARGET_TITLES[x], name) for x in findings.targets for name in ("Accuracy", "p")]
    columns = ["participant", "target", "channel", "accuracy", "chance", "p_corrected"]
    columns += ["ci_low", "ci_high"]
    note = (
        "The SVM's balanced accuracy. Each row's p-values are corrected for its comparisons. "
        "The group's mean is for the signals named, over the participants who have them. The "
        "file has the intervals."
    )
    shown = shown_table(rows, ["Participant", "Signals", *headers])
    return Table("headline", "Each participant", shown_table(data, columns), shown, note)
