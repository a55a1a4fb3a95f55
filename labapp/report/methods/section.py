"""The methods text's paragraphs, in the order of a paper."""

from collections.abc import Sequence
from importlib.metadata import version

from labapp.analysis.conditions.condition_analysis import ConditionFindings
from labapp.report.conditions.tables import dictionary
from labapp.report.methods import recording_text
from labapp.report.methods.exclusion_text import exclusions
from labapp.report.methods.procedure import analysed_window, participants, procedure
from labapp.report.methods.statistics_text import statistics
from labapp.report.page_parts import Block, Heading, Section
from labapp.report.session_overview import Sessions

_TITLE = "Methods"
_TO_FILL_IN = "What labapp cannot know is in square brackets, for you to fill in."


def methods_section(
    sessions: Sessions, findings: ConditionFindings, published: Sequence[Block]
) -> Section:
    """Build the section. `published` has a published study's own paragraphs."""
    records = [session.record for session in sessions]
    cut_to_s = [session.measures.window_s for session in sessions if session.measures.window_s]
    measured = [*analysed_window(findings, cut_to_s), *recording_text.measures(sessions, findings)]
    parts: dict[str, list[Block]] = {
        "Participants and procedure": [
            " ".join(participants(records, findings)),
            " ".join(procedure(records, findings)),
        ],
        "Recording and processing": [
            " ".join(recording_text.recording(sessions)),
            *recording_text.processing(sessions),
        ],
        "Measures": [" ".join(measured), dictionary(findings)],
        "Exclusions": [" ".join(exclusions(sessions, findings))],
        "The published study's analysis": list(published),
        "Statistics": [*statistics(findings), _made_with("SciPy", "statsmodels")],
    }
    blocks: list[Block] = [_TO_FILL_IN]
    for title, paragraphs in parts.items():
        if any(paragraphs):
            blocks += [Heading(title), *filter(None, paragraphs)]
    return Section(_TITLE, blocks)


def methods_of_table(published: Sequence[Block]) -> Section:
    return Section(_TITLE, [*filter(None, published), _made_with()])


def _made_with(*libraries: str) -> str:
    others = "".join(f", {name} {version(name)}" for name in libraries)
    return f"The analysis was made with labapp {version('labapp')}{others}."
