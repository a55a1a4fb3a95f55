"""What the film study adds to a report."""

from collections.abc import Iterator, Sequence

import pandas as pd

from labapp.analysis.scenes.rating_errors import validate
from labapp.analysis.scenes.viewers import MEASURED_SOURCES, Audience, gather_audience
from labapp.errors import LabappError
from labapp.features.scenes.scene_dictionary import PHYSIOLOGY
from labapp.progress import Progress, portion
from labapp.report.contribution import Contribution
from labapp.report.page_parts import Section
from labapp.report.scenes.results import feature_files, features_section, results_section
from labapp.report.scenes.scene_answer import own_answer
from labapp.report.scenes.scene_figures import signals_figure
from labapp.report.scenes.scene_findings import SceneFindings
from labapp.report.scenes.scene_methods import methods_paragraphs
from labapp.report.session_overview import Sessions
from labapp.roles import TITLES
from labapp.study.folder import Study
from labapp.wording import counted, listed


def of_sessions(sessions: Sessions, progress: Progress) -> Contribution:
    audience = audience_of(sessions, portion(progress, 0, 0.5))
    validations = validate(audience.viewers, progress=portion(progress, 0.5, 0.85))
    findings = SceneFindings(audience, validations)
    progress("Drawing tables and figures", 0.85)
    sections = [results_section(findings), features_section(findings)] if validations else []
    if figure := signals_figure(sessions):
        sections.append(Section("One scene's signals", [figure]))
    remarks = [*audience.notes, *_channel_notes(sessions), *_playback_notes(sessions)]
    methods = methods_paragraphs(findings)
    return Contribution(own_answer(findings), sections, remarks, feature_files(findings), methods)


def audience_of(
    sessions: Sessions, progress: Progress, sources: Sequence[str] = MEASURED_SOURCES
) -> Audience:
    shown = [(x.record, x.measures) for x in sessions if len(x.measures.table)]
    if not shown:
        raise LabappError("These sessions have no finished scene to analyse yet.")
    study = Study(sessions[0].folder.parents[2])  # A session is in sessions/CODE/.
    return gather_audience(study, shown, progress, sources)


def _channel_notes(sessions: Sessions) -> Iterator[str]:
    measured = {feature.role for feature in PHYSIOLOGY.values()}
    units: dict[tuple[str, str], set[str]] = {}
    for session in sessions:
        recorded = session.measures.units
        for role in recorded.keys() & measured:
            units.setdefault((session.record.participant, role), set()).add(recorded[role])
        if absent := [TITLES[x] for x in session.record.protocol.roles if x not in recorded]:
            yield f"{session.name}: not recorded: {listed(absent)}."
    for (code, role), names in sorted(units.items()):
        if len(names) > 1:
            yield (
                f"{code}: {TITLES[role]} is in {listed(sorted(names))} in different sessions, "
                "which blurs its features. Import the sessions with the same unit."
            )


def _playback_notes(sessions: Sessions) -> Iterator[str]:
    for session in sessions:
        trials = session.measures.trials
        dropped = trials.get("dropped_frames", pd.Series(dtype=float))
        if dropped.sum():
            yield (
                f"{session.name}: {counted(int(dropped.sum()), 'frame')} of film dropped, in "
                f"{counted(int((dropped > 0).sum()), 'scene')}; at most {dropped.max():.0f} in one."
            )
        if "sound_played" in trials and (silent := int(trials["sound_played"].eq(False).sum())):
            yield (
                f"{session.name}: {counted(silent, 'scene')} played without sound. The content "
                "features describe the file, with any sound that it has."
            )
