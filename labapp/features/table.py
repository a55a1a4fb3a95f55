"""Measures a session, and caches the result. The rest of labapp gets its measures here."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar, cast

import pandas as pd

from labapp.errors import LabappError
from labapp.features.comparable import common_windows_s
from labapp.features.session_measures import Measures
from labapp.features.transforms import needs_other_sessions, transformed
from labapp.store.cache import cached_for_session, is_cached_for_session
from labapp.store.listing import list_sessions
from labapp.store.record_json import read_record_json
from labapp.study.folder import Study
from labapp.study.protocol import Protocol, load_protocol, stored_protocol
from labapp.study.scoring import Scoring

if TYPE_CHECKING:
    from labapp.store.session import Session

AnyMeasures = TypeVar("AnyMeasures", bound=Measures)

# Each module has `survey(session)`, which reads the raw signals, and `measures(surveyed,
# scoring, keep_flagged)`, which lays out that study's table.
_LAYOUTS = {
    "pictures": "labapp.features.pictures.picture_table",
    "scenes": "labapp.features.scenes.scene_table",
    "recall": "labapp.features.recall.recall_table",
}


def extract_features(
    session: "Session | PathLike[str] | str", keep_flagged: bool = False
) -> pd.DataFrame:
    """Measure a session, and return its feature table with one row per trial.

    Beats, skin responses, breaths and EMG envelopes are found in the whole recording, with a
    reviewer's corrections, and then cut into each trial's windows. The windows, thresholds and
    transforms follow `[scoring]` in the study's protocol file as it is now. A session that was
    copied out of its study follows the scoring that is stored with it.

    Parameters
    ----------
    session : Session or path
        A session from `load_session`, or a session's folder. A folder's result is cached, so later
        calls are quick. A loaded session is measured anew, with any changes that you made to it.
    keep_flagged : bool, default False
        Whether to measure channels and trials that failed the quality check. Those that a reviewer
        rejected are never measured.

    Returns
    -------
    pandas.DataFrame
        The columns are `participant`, `session`, `trial` and `block`, then the trial's labels, and
        then the features of each recorded channel. Skipped and practice trials have no row. A value
        that is flagged, rejected or undefined is NaN, never 0. Unless they are transformed, heart
        rates are in beats/min, beat intervals in ms and skin responses in µS. `labapp features`
        writes each column's unit and definition, and the reason for each missing value.

    Raises
    ------
    LabappError
        If the folder is not a session, if its files are damaged, or if the protocol file has a
        mistake.

    Examples
    --------
    >>> import labapp
    >>> table = labapp.extract_features("sessions/S01/iaps-01")
    >>> list(table.columns[:4])
    ['participant', 'session', 'trial', 'block']
    >>> table.groupby("valence_norm")["COR-EMG-change-late"].mean().idxmax()
    'negative'
    """
    if isinstance(session, str | PathLike):
        return session_measures(Path(session), keep_flagged).table
    return measure_session(session, keep_flagged).table


def measure_session(
    session: "Session", keep_flagged: bool = False, scoring: Scoring | None = None
) -> Measures:
    """Measure a loaded session without the cache. `scoring` defaults to that of its study."""
    record = session.record
    if scoring is None:
        scoring = (_in_study(session.folder, record.protocol_name) or record.protocol).scoring
    layout = _layout(record.protocol.kind)
    measures = layout.measures(layout.survey(session), scoring, keep_flagged)
    return _transformed(measures, session.folder, keep_flagged)


def session_measures(
    folder: Path, keep_flagged: bool = False, window_s: float | None = None
) -> Measures:
    """Return the measures of the session in `folder`.

    They are cached until the raw files, the corrections, the scoring or labapp change. With
    `window_s`, only that many seconds of each trial are measured.
    """
    measures = untransformed_measures(folder, current_scoring(folder), keep_flagged, window_s)
    return _transformed(measures, folder, keep_flagged, window_s)


def untransformed_measures(
    folder: Path, scoring: Scoring, keep_flagged: bool = False, window_s: float | None = None
) -> Measures:
    """Return a session's measures under `scoring`, before its transforms.

    The survey has a cache of its own, so another scoring does not read the raw signals again.
    """
    kind = read_record_json(folder)["protocol"]["kind"]
    cut = f"-{window_s * 1000:.0f}ms" if window_s else ""

    def survey() -> object:
        from labapp.store.session import load_session

        session = load_session(folder)
        session.trials["duration_s"] = session.trials["duration_s"].clip(upper=window_s)
        return _layout(kind).survey(session)

    def score() -> Measures:
        surveyed = cached_for_session(folder, f"survey{cut}", survey)
        return _layout(kind).measures(surveyed, scoring, keep_flagged)

    name = "measures-with-flagged" if keep_flagged else "measures"
    return cached_for_session(folder, name + cut, score, scoring)


def is_surveyed(folder: Path) -> bool:
    """Whether the session can be measured without reading its raw signals."""
    return is_cached_for_session(folder, "survey")


def on_common_window(
    folders: Sequence[Path], measures: Sequence[AnyMeasures], keep_flagged: bool = False
) -> list[AnyMeasures]:
    """Return the measures, with sessions of longer trials measured again on the common window."""
    common = list(measures)
    if not folders or read_record_json(folders[0])["protocol"].get("kind") == "scenes":
        return common  # A scene is measured whole.
    for at, window_s in enumerate(common_windows_s(measures)):
        if window_s:
            cut = cast(AnyMeasures, session_measures(folders[at], keep_flagged, window_s))
            usual_s = measures[at].trials["duration_s"].median()
            note = (
                f"Its trials of {usual_s:.3g} s are measured on their first {window_s:g} s, the "
                "window that all these sessions share."
            )
            notes = [note, *cut.notes]
            common[at] = replace(cut, trials=measures[at].trials, notes=notes, window_s=window_s)
    return common


def current_scoring(folder: Path) -> Scoring:
    return current_protocol(folder).scoring


def current_protocol(folder: Path) -> Protocol:
    """Return the session's protocol as its study has it now, or else as the session stored it."""
    record = read_record_json(folder)  # Raises a clear error if the folder is no session.
    return _in_study(folder, record["protocol_name"]) or stored_protocol(record["protocol"])


def _in_study(folder: Path, protocol_name: str) -> Protocol | None:
    study = _study_of(folder)
    if study is None or not (study.protocols / f"{protocol_name}.toml").is_file():
        return None
    return load_protocol(study, protocol_name)


def _study_of(folder: Path) -> Study | None:
    """Return the study that has this session in sessions/CODE/, or None if it was copied out."""
    for path in (folder.absolute(), folder.resolve()):
        if (study := Study(path.parent.parent.parent)).sessions == path.parent.parent:
            return study
    return None


def _layout(kind: str | None) -> ModuleType:
    return import_module(_LAYOUTS[kind or "pictures"])


def _transformed(
    measures: Measures, folder: Path, keep_flagged: bool, window_s: float | None = None
) -> Measures:
    def others(study: Study) -> Iterator[Measures]:
        record = read_record_json(folder)
        for entry in list_sessions(study, record["participant"], record["protocol_name"]):
            if entry.can_be_read and entry.session != record["session"]:
                with suppress(LabappError):  # A damaged session is left out of every analysis.
                    yield untransformed_measures(
                        entry.folder, measures.scoring, keep_flagged, window_s
                    )

    study = _study_of(folder) if needs_other_sessions(measures) else None
    return transformed(measures, list(others(study)) if study else [])
