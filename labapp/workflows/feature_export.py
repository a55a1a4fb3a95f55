"""`labapp features`: writes participants' feature table, with its data dictionary."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from labapp.errors import LabappError
from labapp.features.comparable import why_not_comparable
from labapp.features.session_measures import EVERY_FEATURE, KEYS
from labapp.features.study_notes import scoring_notes
from labapp.features.table import current_scoring, on_common_window, session_measures
from labapp.files import atomic_file
from labapp.formats.tables.write_table import write_csv
from labapp.progress import Progress, silent
from labapp.roles import TITLES
from labapp.store.listing import SessionEntry, rehearsed_participants
from labapp.study.folder import Study
from labapp.wording import said_once
from labapp.workflows.analysis_sessions import chosen_sessions
from labapp.workflows.feature_files import (
    DICTIONARY_COLUMNS,
    INTERVALS_SUFFIX,
    MISSING_COLUMNS,
    REHEARSALS,
    Measured,
    feature_tables,
    further_tables,
    interval_files,
    session_name,
)

_DICTIONARY_SUFFIX = ".dictionary.csv"
_MOST_DIFFERENCES = 5
_FURTHER_FOLDER_SUFFIX = ".measures"
_FURTHER_TABLE = re.compile(r"(trials|periods|probes|bins)(\.dictionary|\.missing)?\.csv")


@dataclass(frozen=True)
class FeatureFiles:
    """The paths that were written, and the table's numbers of sessions, trials and features."""

    table: Path
    dictionary: Path
    missing: Path
    further: Path
    sessions: int
    trials: int
    features: int
    warnings: tuple[str, ...]


def export_features(
    study: Study,
    participants: Sequence[str],
    out: Path,
    protocol: str | None = None,
    keep_flagged: bool = False,
    progress: Progress = silent,
) -> FeatureFiles:
    """Write the feature table to `out`, with its dictionary and its missing values beside it.

    A further folder gets every standard measure, the periods, probes, bins and beat intervals.
    With no `participants`, it takes the same people as an analysis does.
    """
    dictionary, missing = out.with_suffix(_DICTIONARY_SUFFIX), out.with_suffix(".missing.csv")
    check_table_destination(out, KEYS if dictionary.exists() else None)
    check_table_destination(dictionary, DICTIONARY_COLUMNS)
    check_table_destination(missing, MISSING_COLUMNS)
    folder = out.with_suffix(_FURTHER_FOLDER_SUFFIX)
    earlier = _earlier_files(folder)
    entries, left_out = chosen_sessions(study, participants, protocol)
    entries, measured = _measure_all(entries, keep_flagged, progress)
    folders = [entry.folder for entry, _ in measured]
    common = on_common_window(folders, [measures for _, measures in measured], keep_flagged)
    measured = [(entry, measures) for (entry, _), measures in zip(measured, common, strict=True)]
    unlike = islice(why_not_comparable(folders, common), _MOST_DIFFERENCES)
    warnings = (*left_out, *unlike, *_warnings(entries, measured))
    if not any(len(measures.table) or measures.periods.features for _, measures in measured):
        raise LabappError(" ".join(("There is no finished trial to measure yet.", *warnings)))
    progress("Writing the table", 1)
    tables = dict(zip((out, dictionary, missing), feature_tables(measured).values(), strict=True))
    tables |= {folder / f"{name}.csv": table for name, table in further_tables(measured)}
    texts = {folder / "intervals" / name: text for name, text in interval_files(measured)}
    with ExitStack() as drafts:
        for path, contents in tables.items():
            write_csv(contents, drafts.enter_context(atomic_file(path)))
        for path, text in texts.items():
            drafts.enter_context(atomic_file(path)).write_text(text, "ascii")
    for path in earlier - tables.keys() - texts.keys():  # They would pass for new results.
        path.unlink()
    features = len({name for _, measures in measured for name in measures.features})
    return FeatureFiles(
        out, dictionary, missing, folder, len(measured), len(tables[out]), features, warnings
    )


def _earlier_files(folder: Path) -> set[Path]:
    """Return the files that an earlier export wrote in `folder`, and none of the user's own."""
    if folder.is_file():
        raise LabappError(f"{folder} is a file, but a folder must go there. Choose another name.")
    tables = {path for path in folder.glob("*.csv") if _FURTHER_TABLE.fullmatch(path.name)}
    for path in tables:
        is_dictionary = path.name.endswith(_DICTIONARY_SUFFIX)
        check_table_destination(path, DICTIONARY_COLUMNS if is_dictionary else KEYS[:2])
    return tables | set(folder.glob(f"intervals/*{INTERVALS_SUFFIX}"))


def _measure_all(
    entries: Sequence[SessionEntry], keep_flagged: bool, progress: Progress
) -> tuple[list[SessionEntry], Measured]:
    """Return what `measure_each` does, but use every core unless a session is damaged."""
    from labapp.analysis.measuring import measure_in_parallel  # A cached report needs none of it.

    readable = [entry for entry in entries if entry.can_be_read]
    try:
        measures = measure_in_parallel([entry.folder for entry in readable], progress, keep_flagged)
    except LabappError:
        return measure_each(entries, keep_flagged, progress)
    return list(entries), list(zip(readable, measures, strict=True))


def measure_each(
    entries: Sequence[SessionEntry], keep_flagged: bool, progress: Progress
) -> tuple[list[SessionEntry], Measured]:
    """Measure the sessions that can be read.

    Returns all the entries, with any damage that measuring found, and the measures of the
    undamaged ones.
    """
    checked, measured = list(entries), []
    for entry in [entry for entry in entries if entry.can_be_read][:1]:
        current_scoring(entry.folder)  # A mistake in the protocol file is no damage to a session.
    for at, entry in enumerate(entries):
        if entry.can_be_read:
            progress(f"Measuring {session_name(entry)}", at / len(entries))
            try:
                measured.append((entry, session_measures(entry.folder, keep_flagged)))
            except LabappError as error:
                checked[at] = entry.with_problem(str(error))
    return checked, measured


def rehearsals_noted_beside(table: Path) -> list[str]:
    """Return the participants whom the dictionary beside `table` marks as rehearsals."""
    try:
        dictionary = table.with_suffix(_DICTIONARY_SUFFIX).read_text("utf-8", errors="replace")
    except (OSError, ValueError):
        return []
    noted = re.search(rf"{REHEARSALS} ([\w -]+)", dictionary)
    return noted[1].split() if noted else []


def check_table_destination(out: Path, first_columns: Sequence[str] | None) -> None:
    """Refuse to write over anything but an earlier table that starts with `first_columns`."""
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise LabappError(f"{out} is not the name of a CSV file. Name one such as features.csv.")
    if out.exists() and out.stat().st_size:
        with out.open("rb") as file:
            if first_columns and file.readline(1000).startswith(",".join(first_columns).encode()):
                return
        raise LabappError(
            f"{out} exists, and is not a table that this command wrote. Choose another name."
        )


def _warnings(entries: list[SessionEntry], measured: Measured) -> Iterator[str]:
    if rehearsed := rehearsed_participants(entries):
        yield f"The data of {', '.join(rehearsed)} are a rehearsal, not a study's results."
    for entry in entries:
        if not entry.can_be_read:
            yield f"{session_name(entry)} is left out: {entry.why_left_out}"
    yield from scoring_notes([(entry.participant, measures) for entry, measures in measured])
    yield from said_once(
        (session_name(entry), note) for entry, measures in measured for note in measures.notes
    )
    for entry, measures in measured:
        excluded = measures.missing[measures.missing["feature"] == EVERY_FEATURE]
        for role, reasons in excluded.groupby("role")["reason"]:
            yield (
                f"{session_name(entry)}: {TITLES[role]} is left out of {len(reasons)} of "
                f"{len(measures.table)} trials ({'; '.join(reasons.unique())})."
            )
