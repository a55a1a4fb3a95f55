"""A control: what the eye channels alone can classify."""

from collections.abc import Sequence

from labapp.analysis.recall.recall_accuracies import evaluate_recall
from labapp.analysis.scores import score_table
from labapp.features.recall.recall_measures import RecallMeasures
from labapp.features.session_measures import joined_table
from labapp.progress import Progress
from labapp.report.number_text import p_text, percent
from labapp.report.page_parts import Note, Section, Table, shown_table
from labapp.report.recall.recall_findings import TARGET_TITLES, RecallFindings
from labapp.report.session_overview import MeasuredSession
from labapp.wording import counted, listed


def eye_sections(
    sessions: Sequence[MeasuredSession[RecallMeasures]], progress: Progress
) -> tuple[list[Section], list[str]]:
    """Return the control's section and its headline sentence, or nothing without eye channels."""
    tables = [session.measures.eyes.table for session in sessions if session.measures.eyes.features]
    findings = RecallFindings(evaluate_recall(joined_table(tables), progress)) if tables else None
    if findings is None or not findings.targets:
        return [], []
    above = filter(findings.beats_chance, findings.overall)
    separated = dict.fromkeys(TARGET_TITLES[score.target].lower() for score in above)
    verdict = "The eye channels alone did not tell the classes apart above chance."
    if separated:
        verdict = (
            f"The eye channels alone told classes apart ({listed(separated)}). Eye "
            "movements that remain in the EEG after correction may raise its accuracy."
        )
    rows = []
    for score in findings.mains:
        cells = percent(score.accuracy), percent(score.chance), p_text(findings.corrected_p(score))
        rows.append([TARGET_TITLES[score.target], *cells])
    shown = shown_table(rows, ["Comparison", "Accuracy", "Chance", "Corrected p"])
    table = score_table(findings.results.scores).assign(channel="eyes")
    note = (
        f"The SVM, in the {counted(len(tables), 'session')} with eye channels. Those channels also "
        "pick up the front of the brain, so this may overstate the eyes' part."
    )
    control = Table("eyes_alone", "Classifying from the eye channels alone", table, shown, note)
    return [Section("Could it be the eyes?", [Note(verdict), control])], [verdict]
