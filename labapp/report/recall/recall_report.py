"""What the recall study adds to a report."""

from labapp.analysis.recall.recall_accuracies import evaluate_recall
from labapp.progress import Progress, portion
from labapp.report.contribution import Contribution
from labapp.report.recall.comparison import comparison_section, confusion_section
from labapp.report.recall.differences import differences_section
from labapp.report.recall.eye_control import eye_sections
from labapp.report.recall.recall_answer import own_answer
from labapp.report.recall.recall_findings import RecallFindings
from labapp.report.recall.recall_methods import methods_paragraphs
from labapp.report.session_overview import Sessions, feature_table


def of_sessions(sessions: Sessions, progress: Progress) -> Contribution:
    table = feature_table(sessions)
    features = {name: feature for x in sessions for name, feature in x.measures.features.items()}
    features = {name: feature for name, feature in features.items() if name in table}
    findings = RecallFindings(evaluate_recall(table, portion(progress, 0, 0.8)))
    sections, on_eyes = eye_sections(sessions, portion(progress, 0.8, 0.9))
    progress("Drawing tables and figures", 0.9)
    if findings.targets:
        sections += [
            comparison_section(findings),
            confusion_section(findings),
            differences_section(findings, table, features),
        ]
    methods = methods_paragraphs(findings, sessions, features)
    answer = own_answer(findings, on_eyes)
    return Contribution(answer, sections, findings.results.limits, methods=methods)
