"""The feature table of a session, and the cached measures that it is part of."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pandas as pd

from labapp.errors import LabappError
from labapp.features.comparable import common_windows_s
from labapp.features.transforms import needs_other_sessions, transformed
from labapp.store.cache import cached_for_session, is_cached_for_session
from labapp.store.listing import list_sessions, read_record_json
from labapp.study.folder import Study
from labapp.study.protocol import Protocol, load_protocol, stored_protocol
from labapp.study.scoring import Scoring

if TYPE_CHECKING:
    from labapp.store.session import Session

# Each has `survey(session)`, which reads the raw signals, and `measures(surveyed, scoring,
# keep_flagged)`, which lays out that study's table.
_LAYOUTS = {
    "pictures": "labapp.features.pictures.picture_table",
    "scenes": "labapp.features.scenes.scene_table",
    "recall": "labapp.features.recall.recall_table",
}


def extract_features(
    session: "Session | PathLike[str] | str", keep_flagged: bool = False
) -> pd.DataFrame:
    """A row per trial: its keys and labels, and the features of the session's kind of protocol.

    Skipped and practice trials are left out. A channel's features are missing in a trial where a
    reviewer rejected it or, unless `keep_flagged`, where it failed the quality check. The measures
    follow `[scoring]` in the study's protocol file as it is now.
    """
    if isinstance(session, str | PathLike):
        return session_measures(Path(session), keep_flagged).table
    return measure_session(session, keep_flagged).table


def measure_session(
    session: "Session", keep_flagged: bool = False, scoring: Scoring | None = None
) -> Any:
    """The `Measures` of a session in memory, by this scoring or else its study's. No cache."""
    record = session.record
    if scoring is None:
        scoring = (_in_study(session.folder, record.protocol_name) or record.protocol).scoring
    layout = _layout(record.protocol.kind)
    measures = layout.measures(layout.survey(session), scoring, keep_flagged)
    return _transformed(measures, session.folder, keep_flagged)


def session_measures(
    folder: Path, keep_flagged: bool = False, window_s: float | None = None
) -> Any:
    """Its `Measures`. Cached until the raw files, corrections, scoring or labapp change.

    With `window_s`, only that much of each trial is measured.
    """
    measures = untransformed_measures(folder, current_scoring(folder), keep_flagged, window_s)
    return _transformed(measures, folder, keep_flagged, window_s)


def untransformed_measures(
    folder: Path, scoring: Scoring, keep_flagged: bool = False, window_s: float | None = None
) -> Any:
    """What the raw signals give is cached apart, so another scoring does not read them again."""
    kind = read_record_json(folder)["protocol"]["kind"]
    cut = f"-{window_s * 1000:.0f}ms" if window_s else ""

    def survey() -> object:
        from labapp.store.session import load_session

        session = load_session(folder)
        session.trials["duration_s"] = session.trials["duration_s"].clip(upper=window_s)
        return _layout(kind).survey(session)

    def score() -> object:
        surveyed = cached_for_session(folder, f"survey{cut}", survey)
        return _layout(kind).measures(surveyed, scoring, keep_flagged)

    name = "measures-with-flagged" if keep_flagged else "measures"
    return cached_for_session(folder, name + cut, score, scoring)


def is_surveyed(folder: Path) -> bool:
    """Whether its measures can be had without reading the raw signals."""
    return is_cached_for_session(folder, "survey")


def on_common_window(
    folders: Sequence[Path], measures: Sequence[Any], keep_flagged: bool = False
) -> list[Any]:
    """The sessions' measures, with those taken again whose trials are longer than the others'."""
    common = list(measures)
    if not folders or read_record_json(folders[0])["protocol"].get("kind") == "scenes":
        return common  # A scene is measured whole.
    for at, window_s in enumerate(common_windows_s(measures)):
        if window_s:
            cut = session_measures(folders[at], keep_flagged, window_s)
            usual_s = measures[at].trials["duration_s"].median()
            note = (
                f"Its trials of {usual_s:.3g} s are measured on their first {window_s:g} s, the "
                "window that all these sessions have."
            )
            notes = [note, *cut.notes]
            common[at] = replace(cut, trials=measures[at].trials, notes=notes, window_s=window_s)
    return common


def current_scoring(folder: Path) -> Scoring:
    return current_protocol(folder).scoring


def current_protocol(folder: Path) -> Protocol:
    """The study's protocol file as it is now. Without one, what the session has stored."""
    record = read_record_json(folder)  # Raises a clear error if the folder is no session.
    return _in_study(folder, record["protocol_name"]) or stored_protocol(record["protocol"])


def _in_study(folder: Path, protocol_name: str) -> Protocol | None:
    study = _study_of(folder)
    if study is None or not (study.protocols / f"{protocol_name}.toml").is_file():
        return None
    return load_protocol(study, protocol_name)


def _study_of(folder: Path) -> Study | None:
    """A session is in sessions/CODE/, unless it was copied out."""
    for path in (folder.absolute(), folder.resolve()):
        if (study := Study(path.parent.parent.parent)).sessions == path.parent.parent:
            return study
    return None


def _layout(kind: str | None) -> ModuleType:
    return import_module(_LAYOUTS[kind or "pictures"])


def _transformed(
    measures: Any, folder: Path, keep_flagged: bool, window_s: float | None = None
) -> Any:
    def others(study: Study) -> Iterator[Any]:
        record = read_record_json(folder)
        for entry in list_sessions(study, record["participant"], record["protocol_name"]):
            if entry.can_be_read and entry.session != record["session"]:
                with suppress(LabappError):  # A damaged session is left out of every analysis.
                    yield untransformed_measures(
                        entry.folder, measures.scoring, keep_flagged, window_s
                    )

    study = _study_of(folder) if needs_other_sessions(measures) else None
    return transformed(measures, list(others(study)) if study else [])
