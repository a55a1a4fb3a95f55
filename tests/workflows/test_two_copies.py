"""Two copies of a study and their backup, through whatever a lab may do to them in any order.

LABAPP_LONG=N runs N longer histories in place of a few short ones.
"""

import os
import shutil
import tempfile
from collections import defaultdict
from contextlib import suppress
from itertools import count
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from labapp import load_session
from labapp.errors import LabappError
from labapp.exchange.bids.dataset import Include
from labapp.store.corrections import Correction, add_correction, read_corrections, undo_correction
from labapp.store.listing import list_sessions
from labapp.store.record import read_record
from labapp.study.folder import Study
from labapp.study.participants import load_participant
from labapp.workflows.analysis_sessions import finished_sessions
from labapp.workflows.backup import back_up_study, restore_study, void_and_back_up
from labapp.workflows.erase import erase_participant
from labapp.workflows.export_bids import export_bids
from labapp.workflows.study_setup import add_participant, update_participant, withdraw_participant
from testbed.standins.lab import SUBJECTS, run_session, shown, small_study

CODES = ("P01", "P02")
rooms, codes, picks = st.sampled_from("AB"), st.sampled_from(CODES), st.integers(0, 99)
REFUSALS = ("withdrew", "has had all", "spare ones", "no unfinished", "erased", "never overwritten")


class Knowledge:
    """What one copy must hold. A version is a session's id and the start of each of its parts."""

    def __init__(self):
        self.trials = {}  # by version: the code, and each finished trial's number and stimulus
        self.corrections = set()  # the code and the reason
        self.excluded = defaultdict(set)
        self.withdrawn, self.erased = set(), set()

    def learn_people(self, other):
        self.withdrawn |= other.withdrawn
        self.erased |= other.erased
        for code in CODES:
            self.excluded[code] |= other.excluded[code]

    def learn(self, other, only=None):
        self.learn_people(other)
        self.trials |= {v: t for v, t in other.trials.items() if only in (None, v)}
        if only is None:
            self.corrections |= other.corrections


def version_of(record):
    return (record.id, *(part.started_at for part in record.parts))


class TwoCopies(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        first = small_study(self.root / "A" / "lab", self.root / "drive")
        for code in CODES:
            add_participant(first, code, None)
        back_up_study(first)
        second = Study(shutil.copytree(first.root, self.root / "B" / "lab"))
        self.studies = {"A": first, "B": second, "backup": Study(self.root / "drive" / "lab")}
        self.knows = {name: Knowledge() for name in self.studies}
        self.ever_undone, self.ever_erased, self.numbers = set(), set(), count()
        self.snapshots = []  # of files as they once were
        self.loaded = {}

    def teardown(self):
        shutil.rmtree(self.root)

    def session(self, room, pick):
        entries = [entry for entry in list_sessions(self.studies[room]) if not entry.problem]
        entries = [entry for entry in entries if entry.participant not in self.knows[room].erased]
        return entries[pick % len(entries)].folder if entries else None

    def backed_up(self, room, only=None):
        self.knows["backup"].learn(self.knows[room], only)
        self.knows[room].learn_people(self.knows["backup"])

    def remember(self, room):
        for path in self.studies[room].sessions.glob("*/*/*.json"):
            if (path.parent / "session.json").exists():
                self.snapshots.append((path, path.read_bytes(), read_record(path.parent)))
        for path in self.studies[room].sessions.glob("P0?/participant.json"):
            self.snapshots.append((path, path.read_bytes(), None))

    @initialize(trials=st.sampled_from([1, 2, None]), is_shared=st.booleans())
    def begin(self, trials, is_shared):
        self.run("A", "P01", trials, "stopped", None)
        if is_shared:
            self.restore("B", "backup")

    @rule(
        room=rooms,
        code=codes,
        trials=st.sampled_from([1, 2, None]),
        ending=st.sampled_from(["stopped", "stopped", "interrupted", "killed"]),
        word=st.none() | st.sampled_from(SUBJECTS),
    )
    def run(self, room, code, trials, ending, word):
        """Resumes what can be resumed. `word` is excluded during the run."""
        study, knows = self.studies[room], self.knows[room]
        own = [entry for entry in list_sessions(study, code) if not entry.is_copy]
        resume = bool(own) and (own[-1].is_unfinished or own[-1].state == "interrupted")
        before = self.trials_in(own[-1].folder) if resume else set()
        has_blank = not resume or len(before) < 4
        is_quiet = not word or not has_blank or knows.excluded[code]
        meanwhile = None if is_quiet else lambda: self.exclude(room, code, word)
        try:
            folder, events = run_session(study, code, trials, ending, meanwhile, resume=resume)
        except LabappError as error:
            assert any(words in str(error) for words in REFUSALS), error
            return
        assert code not in knows.withdrawn
        assert not {name.partition("-")[0] for name in shown(events)} & knows.excluded[code]
        onsets = {e["trial"]: e["stimulus"] for e in events if e["event"] == "onset"}
        ended = [event["trial"] for event in events if event["event"] == "end"]
        version = version_of(read_record(folder))
        knows.trials[version] = code, before | {(n, onsets[n]) for n in ended if n in onsets}
        if ending != "killed":
            self.backed_up(room, version)
        self.remember(room)

    @rule(room=rooms, code=codes, word=st.sampled_from(SUBJECTS))
    def exclude(self, room, code, word):
        if code not in self.knows[room].erased:
            study = self.studies[room]
            update_participant(study, code, None, [*load_participant(study, code).exclusions, word])
            self.knows[room].excluded[code].add(word)

    @rule(room=rooms, pick=picks, undoes=st.sampled_from([False, False, True]))
    def correct(self, room, pick, undoes):
        if not (folder := self.session(room, pick)):
            return
        if not undoes:
            reason = f"number {next(self.numbers)}"
            add_correction(folder, Correction(action="reject", trial=1, reason=reason))
            self.knows[room].corrections.add((folder.parent.name, reason))
        elif undone := undo_correction(folder):
            self.ever_undone.add((folder.parent.name, undone.reason))
        self.remember(room)

    @rule(room=rooms, pick=picks)
    def void(self, room, pick):
        if folder := self.session(room, pick):
            voided = void_and_back_up(self.studies[room], folder, "wrong person")
            self.backed_up(room, version_of(read_record(voided)))

    @rule(room=rooms)
    def back_up(self, room):
        assert not back_up_study(self.studies[room]).problems
        self.backed_up(room)

    @rule(room=rooms, source=st.sampled_from(["backup", "backup", "A", "B"]))
    def restore(self, room, source):
        if source != room:
            assert not restore_study(self.studies[source].root, self.studies[room].root).problems
            self.knows[room].learn(self.knows[source])

    @rule(room=rooms, code=codes, how=st.sampled_from(["withdraws", "is erased", *["stays"] * 4]))
    def leave(self, room, code, how):
        study, knows = self.studies[room], self.knows[room]
        if how != "stays" and code not in knows.erased:
            withdraw_participant(study, code)
            knows.withdrawn.add(code)
        if how == "is erased":
            erase_participant(study, code)
            self.ever_erased.add(code)
            for name in (room, "backup"):
                self.knows[name].erased.add(code)
                self.knows[name].withdrawn.add(code)
                assert not list(self.studies[name].sessions.glob(f"{code}*/**/*.xdf"))

    @rule(pick=st.integers(0, 999), keeps_newer=st.booleans())
    def bring_back_an_old_file(self, pick, keeps_newer):
        """As a sync program does: the newer file becomes a conflict copy. A record may be lost."""
        path, old, record = self.snapshots[pick % len(self.snapshots)]
        if not path.exists() or (record and not self.continues(read_record(path.parent), record)):
            return
        if keeps_newer or path.name != "session.json":
            path.rename(path.with_stem(f"{path.stem} (conflicted copy {next(self.numbers)})"))
        path.write_bytes(old)

    @rule(room=rooms, pick=picks, what=st.sampled_from(["raw file", "session", "participant"]))
    def make_a_conflict_copy(self, room, pick, what):
        if folder := self.session(room, pick):
            path = {"raw file": folder / "recording.xdf", "session": folder}.get(
                what, folder.parent
            )
            copy = path.with_stem(f"{path.stem} ({next(self.numbers)})")
            (shutil.copytree if path.is_dir() else shutil.copyfile)(path, copy)

    @rule(room=rooms)
    def export(self, room):
        out = self.root / f"export {next(self.numbers)}"
        with suppress(LabappError):
            export_bids(self.studies[room], out, Include())
        assert not {path.name[4:] for path in out.glob("sub-*")} & self.knows[room].withdrawn

    @staticmethod
    def continues(record, earlier):
        return version_of(record)[: 1 + len(earlier.parts)] == version_of(earlier)

    def trials_in(self, folder):
        record = read_record(folder)
        stamps = [(path.name, path.stat().st_mtime_ns) for path in sorted(folder.glob("*.xdf"))]
        key = folder, record.model_dump_json(exclude={"backup"}), *stamps
        if key not in self.loaded:
            trials = load_session(folder).trials
            trials = trials[~trials["skipped"]]
            self.loaded[key] = set(zip(trials["trial"], trials["stimulus"], strict=True))
        return self.loaded[key]

    @invariant()
    def nothing_is_lost_or_wrong(self):
        truth = {v: t for knows in self.knows.values() for v, t in knows.trials.items()}
        for name, study in self.studies.items():
            knows, entries = self.knows[name], list_sessions(study, voided=True)
            records = {entry.folder: read_record(entry.folder) for entry in entries}
            for folder, record in records.items():
                assert self.trials_in(folder) == truth[version_of(record)][1]
            for version, (code, _) in knows.trials.items():
                held = (version_of(record)[: len(version)] for record in records.values())
                assert code in knows.erased or version in held
            reasons = {each.reason for folder in records for each in read_corrections(folder)}
            for code, reason in knows.corrections - self.ever_undone:
                assert code in knows.erased or reason in reasons
            used = [records[entry.folder].id for entry in entries if not entry.why_left_out]
            assert len(used) == len(set(used))

    @invariant()
    def people_are_respected(self):
        for name, study in self.studies.items():
            knows = self.knows[name]
            for code in CODES:
                # Keeping a killed session backs it up too, so a copy may learn more than is noted.
                person, everyone = load_participant(study, code), self.knows.values()
                knows.erased |= {code} if person.erased_on else set()
                assert not person.erased_on or code in self.ever_erased
                assert person.withdrawn_on or code not in knows.withdrawn
                assert not person.withdrawn_on or any(code in k.withdrawn for k in everyone)
                assert person.erased_on or set(person.exclusions) >= knows.excluded[code]
                knows.withdrawn |= {code} if person.withdrawn_on else set()
                knows.excluded[code] |= set(person.exclusions)
            for named in ((), CODES):
                with suppress(LabappError):
                    entries, _ = finished_sessions(study, named, None)
                    assert not {entry.participant for entry in entries} & knows.withdrawn


LONG = int(os.environ.get("LABAPP_LONG", 0))
TestTwoCopies = TwoCopies.TestCase
TestTwoCopies.settings = settings(
    max_examples=LONG or 5, stateful_step_count=40 if LONG else 20, phases=[Phase.generate]
)
