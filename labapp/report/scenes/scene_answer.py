"""The top of the report: whether each source beats guessing the mean."""

from labapp.analysis.scenes.viewers import MIN_SCENES, SOURCES
from labapp.report.cards import against, interval_text, sentence, untested
from labapp.report.contribution import OwnAnswer, unanswered
from labapp.report.data_quality import QUALITY_TITLE
from labapp.report.number_text import decimal
from labapp.report.page_parts import AnswerCard, Answers, Block, Note, Section
from labapp.report.scenes.scene_findings import SceneFindings

_QUESTION = "Can a viewer's rating of a scene be estimated?"
_QUESTIONS = {
    "physiology": "From physiology",
    "content": "From the clip's content",
    "fusion": "From both together",
}
_MEASURE = "mean distance from the rating"
_FEW_SCENES = 30


def own_answer(findings: SceneFindings) -> OwnAnswer:
    needs = f"needs {MIN_SCENES} rated scenes that have its features."
    if not findings.validations:
        why_not = f"Estimating the ratings was not tested: a model {needs}"
        return unanswered(_QUESTION, " ".join((why_not, *findings.audience.notes)))
    cards = [_card(findings, source) for source in SOURCES]
    blocks: list[Block] = [
        Answers(cards),
        "These are distances between a scene's estimate and the viewer's own rating, so smaller is "
        "better. Valence and arousal each run from 0 to 1, and one step on a scale is 0.125. Each "
        "scene is estimated by a model that learnt from the same viewer's other scenes. The "
        "baseline always guesses the mean rating of those scenes; the gain is how much closer the "
        "model comes. A model counts as better if the gain's whole interval is above zero, and "
        "shuffled ratings seldom do as well (corrected p\u00a0<\u00a00.05).",
    ]
    fewest = min(len(validation.viewer.scenes) for validation in findings.validations)
    if len(findings.sources) < len(SOURCES):
        blocks.append(Note(f"A model {needs} “{QUALITY_TITLE}” says what is lacking."))
    if fewest < _FEW_SCENES:
        caution = (
            f"With as few as {fewest} rated scenes, where the paper had 64, only a strong "
            "effect can show. “No better than the baseline” does not mean that there is none."
        )
        blocks.append(Note(caution))
    return OwnAnswer(Section(_QUESTION, blocks), [*map(sentence, cards), *findings.audience.notes])


def _card(findings: SceneFindings, source: str) -> AnswerCard:
    question, score = _QUESTIONS[source], findings.of(source)
    if score is None:
        return untested(question, f"Fewer than {MIN_SCENES} rated scenes have the features.")
    gain, ends = score.baseline_error - score.error, (score.gain_low, score.gain_high)
    remarks = [
        against(f"Baseline {decimal(score.baseline_error, 3)}", score.corrected_p),
        f"Gain {decimal(gain, 3)} ({interval_text(*(decimal(end, 3) for end in ends))}).",
    ]
    # Means of different viewers do not compare.
    if source == "fusion" and len({len(findings.of_source(name)) for name in SOURCES}) == 1:
        single = min(findings.of(name).error for name in SOURCES if name != source)
        remarks.append(f"The better single source gives {decimal(single, 3)}.")
    if findings.is_group:
        singly = [findings.of(source, who=who) for who in findings.who[:-1]]
        better = [row.beats_baseline for row in singly if row]
        remarks.append(f"Better in {sum(better)} of {len(better)} participants, tested one by one.")
    error, detail = decimal(score.error, 3), " ".join(remarks)
    if score.beats_baseline:
        return AnswerCard(question, error, "Better than the baseline", detail, "yes", _MEASURE)
    return AnswerCard(question, error, "No better than the baseline", detail, "no", _MEASURE)
