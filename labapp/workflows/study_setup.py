"""Making a study, and recording its participants' consent, exclusions and withdrawal."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from labapp.controls import command
from labapp.errors import LabappError
from labapp.files import write_text
from labapp.store.listing import next_session_number
from labapp.study.folder import Study
from labapp.study.participants import Participant, load_participant, save_participant
from labapp.study.planning import make_plan
from labapp.study.protocol import load_protocol
from labapp.study.rig import RIG_TEMPLATE
from labapp.study.stimuli.check import manifest_for_run
from labapp.study.stimuli.excluded_pictures import unmatched_exclusions
from labapp.study.stimuli.manifest import read_manifest
from labapp.study.stimuli.selection import History

_GIT_IGNORE = """\
# Participants' data and licensed norms must not be published by accident.
/sessions/
/stimuli_manifest/
/reports/
/logs/
/cache/
/rig.toml
"""


def init_study(folder: Path) -> Study:
    """Make a study folder, or complete one. No file is replaced."""
    study = Study.create(folder)
    for path, text in ((study.rig_file, RIG_TEMPLATE), (study.root / ".gitignore", _GIT_IGNORE)):
        if not path.exists():
            write_text(path, text)
    return study


def add_participant(
    study: Study, code: str, consent_on: date | None, exclusions: Sequence[str] = ()
) -> list[str]:
    """Add a participant whose code is new. Returns warnings about their exclusions."""
    if (known := study.participant_code(code)) in study.participant_codes():
        raise LabappError(f"The study has a participant {known} already. Choose another code.")
    return update_participant(study, code, consent_on, exclusions)


def update_participant(
    study: Study, code: str, consent_on: date | None, exclusions: Sequence[str]
) -> list[str]:
    """Store a participant's consent and exclusions. Returns warnings about the exclusions."""
    terms = tuple(dict.fromkeys(term.strip() for term in exclusions if term.strip()))
    changes = {"consent_on": consent_on, "exclusions": terms}
    warnings = exclusion_warnings(study, code, terms) if terms else []
    save_participant(study, load_participant(study, code).model_copy(update=changes))
    return warnings


def exclusion_warnings(study: Study, code: str, terms: Sequence[str]) -> list[str]:
    """Warn of terms that match no stimulus, or that leave too few for the next session."""
    manifests = [read_manifest(path) for path in sorted(study.manifests.glob("[!.]*.csv"))]
    everything = [stimulus for manifest in manifests for stimulus in manifest]
    unmatched = unmatched_exclusions(everything, terms) if manifests else []
    warnings = [f"No stimulus matches {term!r}. Check its spelling." for term in unmatched]
    for name in study.protocol_files():
        with suppress(LabappError):  # A faulty protocol is reported when it is used.
            protocol = load_protocol(study, name)
            manifest = manifest_for_run(study, protocol, rehearsal=False)
            session = min(next_session_number(study, code, name), protocol.sessions)
            make_plan(protocol, manifest, session, 0)
            try:
                make_plan(protocol, manifest, session, 0, History(terms))
            except LabappError as shortfall:
                warnings.append(str(shortfall))
    return list(dict.fromkeys(warnings))


def withdraw_participant(study: Study, code: str, note: str = "") -> None:
    """Record a withdrawal, which leaves the participant out of every analysis and export.

    No more sessions can be added. The data stay on disk.
    """
    _change(study, code, withdrawn_on=date.today(), withdrawal_note=note)


def record_drop_out(study: Study, code: str) -> None:
    """Record that a participant will not come again. Their data so far stay in use."""
    _change(study, code, dropped_out_on=date.today())


def rejoin_participant(study: Study, code: str) -> None:
    """Take back a drop-out or a withdrawal."""
    _change(study, code, dropped_out_on=None, withdrawn_on=None, withdrawal_note="")


def _change(study: Study, code: str, **changes: object) -> None:
    save_participant(study, known_participant(study, code).model_copy(update=changes))


def known_participant(study: Study, code: str) -> Participant:
    """Load a participant's record, and refuse a code that the study does not have."""
    if study.participant_code(code) not in study.participant_codes():
        raise LabappError(f"The study has no participant {code}. {command('sessions')} lists them.")
    return load_participant(study, code)
