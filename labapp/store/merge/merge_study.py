"""Copying a whole study into another copy of it."""

from collections.abc import Collection
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from labapp.errors import LabappError
from labapp.files import atomic_folder, copy_verified
from labapp.progress import Progress, portion, silent
from labapp.store.erasure import belongs_to, erase_from
from labapp.store.listing import CONFLICT_MARK, current_state, free_name, session_folders
from labapp.store.locks import writing
from labapp.store.merge.merge_files import files_below, is_same, merge_file
from labapp.store.merge.merge_session import join_session
from labapp.store.merge.places import (
    StoredSession,
    find_copy,
    has_sessions,
    place_for,
    same_path,
    stored_sessions,
)
from labapp.store.merge.report import MergeReport
from labapp.store.set_aside import keep_beside
from labapp.study import participants
from labapp.study.folder import BUILT_IN_PROTOCOLS, Study
from labapp.study.rig import RIG_TEMPLATE

_WAIT_FOR_OTHERS_S = 600.0


def merge_study(
    source: Study,
    target: Study,
    is_backup: bool,
    only: Collection[Path] | None = None,
    progress: Progress = silent,
) -> MergeReport:
    """Make `target` hold everything that `source` has. `only` limits which sessions are copied.

    A backup follows its study: it takes newer settings, and repeats erasures. A study that is
    restored into keeps its own settings, and nothing in it is erased.
    """
    report = MergeReport(target.root, is_backup)
    merge = _Merge(source, target, is_backup, only, has_sessions(target), report)
    target.root.mkdir(parents=True, exist_ok=True)
    busy = f"Another computer is writing to {target.root}. Try again when it has finished."
    with writing(target.root, _WAIT_FOR_OTHERS_S, busy):
        erased = merge.participants()
        merge.sessions(erased, portion(progress, 0, 0.9))
        merge.other_files(erased, portion(progress, 0.9, 1))
    return report


@dataclass
class _Merge:
    """One merge. Its steps are `participants`, `sessions` and `other_files`, in that order."""

    source: Study
    target: Study
    is_backup: bool
    only: Collection[Path] | None
    is_target_in_use: bool
    report: MergeReport
    present: list[StoredSession] = field(default_factory=list)  # the sessions in the target

    def participants(self) -> list[str]:
        """Join the participants' records. Returns the codes that either copy has erased."""
        for code in self.source.participant_codes():
            with self.report.noting_problems():
                self._participant(code)
        erased = []
        for code in self.target.participant_codes():
            with suppress(LabappError):
                if participants.load_participant(self.target, code).erased_on:
                    erased.append(code)
        return erased

    def _participant(self, code: str) -> None:
        home = self.target.participant_folder(code)
        try:
            theirs = participants.load_participant(self.source, code)
        except LabappError:
            # Without the damaged file, the person would seem to have no exclusion or withdrawal.
            if not participants.participant_files(home):
                for path in participants.participant_files(self.source.participant_folder(code)):
                    copy_verified(path, home / path.name)
            raise
        for path in participants.participant_files(home):
            try:
                participants.read_participant(path)
            except LabappError:
                self.report.set_aside_damaged(path)
        ours = participants.participant_in(home)
        joined = participants.joined_participant(home.name, [ours, theirs])
        if joined != ours or participants.participant_files(self.source.participant_folder(code)):
            participants.write_participant(home, joined)
        if self.is_backup:
            if joined.erased_on:
                erase_from(self.target, joined)
            # A withdrawal or an exclusion that the other testing room noted must hold here too.
            if (known := joined.model_copy(update={"code": code})) != theirs:
                with suppress(OSError):
                    participants.write_participant(self.source.participant_folder(code), known)
        holder = self.source if self.is_backup else self.target
        if joined.erased_on and session_folders(holder.participant_folder(code)):
            self.report.conflicts.append(
                f"{code}'s data were erased in another copy of the study, and {holder.root} still "
                "has some. They are not used or copied. Erase them there too."
            )

    def sessions(self, erased: Collection[str], progress: Progress) -> None:
        if self.only is None:
            incoming = stored_sessions(self.source)
        else:
            incoming = [StoredSession.read(folder) for folder in self.only]
        incoming = [s for s in incoming if not any(belongs_to(s.folder, code) for code in erased)]
        # Voided sessions go first, to free their names for their repeats.
        incoming.sort(key=lambda s: (s.is_stray, not (s.record and s.record.void_reason)))
        self.present = stored_sessions(self.target) if incoming else []
        for done, session in enumerate(incoming):
            progress(f"Copying {session.folder.parent.name}", done / len(incoming))
            if session.record and current_state(session.folder, session.record.state) == "running":
                self.report.conflicts.append(
                    f"{session.folder} is still running, and was not copied."
                )
                continue
            self.report.session_count += 1
            with self.report.noting_problems():
                self._session(session)

    def _session(self, session: StoredSession) -> None:
        report, place = self.report, same_path(self.target, session.folder)
        if session.record is None:
            self._unreadable(session, place)
            raise LabappError(session.problem)
        problem_count = len(report.problems)
        copy = find_copy(session, place, self.present, keeps_strays=self.is_backup)
        with ExitStack() as held:
            if not self.is_backup:
                held.enter_context(writing((copy.folder if copy else place).parent))
            if copy:
                self._join(session, copy)
            else:
                copy = self._add(session, place)
                self.present.append(copy)
        if session.is_stray or CONFLICT_MARK in copy.folder.name:
            why = "is not where labapp put it" if session.is_stray else "has another's name"
            report.conflicts.append(
                f"The session {session.folder} {why}. Its copy is {copy.folder}."
            )
        if len(report.problems) == problem_count:
            report.verified[session.folder] = copy.folder

    def _add(self, session: StoredSession, place: Path) -> StoredSession:
        """Copy a session that the target does not have yet."""
        assert session.record is not None
        if not session.is_stray:
            place = place_for(self.target, session.record)
        elif place.exists():
            place = free_name(place, CONFLICT_MARK)
        with atomic_folder(place) as draft:
            report = MergeReport(draft)
            record = join_session(session.folder, session.record, draft, None, report)
        # The draft folder has been renamed, so its path would lead the reader nowhere.
        self.report.problems += [text.replace(str(draft), str(place)) for text in report.problems]
        return StoredSession(place, record)

    def _join(self, session: StoredSession, copy: StoredSession) -> None:
        """Join a session with its copy, and rename the copy if it was voided or renumbered."""
        assert session.record is not None
        was_stray = copy.is_stray and copy.record is not None
        copy.record = join_session(
            session.folder, session.record, copy.folder, copy.record, self.report
        )
        if not was_stray and not session.is_stray:
            place = place_for(self.target, copy.record, copy.folder)
            if place != copy.folder:
                place.parent.mkdir(exist_ok=True)
                copy.folder = copy.folder.rename(place)

    def _unreadable(self, session: StoredSession, place: Path) -> None:
        """Copy a session whose record cannot be read, without replacing any file.

        Its raw files may be the only ones that exist.
        """
        is_new = not place.exists()
        for name in files_below(session.folder):
            if is_new:
                copy_verified(session.folder / name, place / name)
            elif not ((place / name).exists() and is_same(session.folder / name, place / name)):
                keep_beside(session.folder / name, place / name)
        if is_new:
            self.present.append(StoredSession(place, None))

    def other_files(self, erased: Collection[str], progress: Progress) -> None:
        """Copy the rig, protocols, manifests, stimuli and any other files in the study."""
        source, target = self.source, self.target
        homes = source.participant_folders()
        left_out = {source.logs, source.reports, source.id_file}
        left_out |= {path for home in homes for path in session_folders(home)}
        for code in source.participant_codes():
            left_out |= set(participants.participant_files(source.sessions / code))
        left_out |= {home for home in homes if any(belongs_to(home, code) for code in erased)}
        names = list(files_below(source.root, left_out.__contains__, self.report.note_error))
        for done, name in enumerate(names):
            progress("Copying the study's other files", done / len(names))
            theirs, ours = source.root / name, target.root / name
            with self.report.noting_problems():
                # Once sessions have been run with a default, it is the lab's choice.
                if ours.exists() and not self.is_target_in_use and _is_untouched(ours, name):
                    copy_verified(theirs, ours)
                elif self.is_backup or not (ours.exists() and _is_untouched(theirs, name)):
                    is_newer = ours.exists() and theirs.stat().st_mtime >= ours.stat().st_mtime
                    wins, is_quick = self.is_backup and is_newer, self.only is not None
                    merge_file(theirs, ours, self.report, source_wins=wins, trusts_dates=is_quick)
        if source.id and not target.id:
            copy_verified(source.id_file, target.id_file)


def _is_untouched(path: Path, name: Path) -> bool:
    """Whether a file is still as `labapp init` wrote it, and so holds none of the lab's work."""
    if name == Path("rig.toml"):
        return path.read_bytes() == RIG_TEMPLATE.encode()
    built_in = BUILT_IN_PROTOCOLS / name.name
    return name.parent == Path("protocols") and built_in.is_file() and is_same(path, built_in)
