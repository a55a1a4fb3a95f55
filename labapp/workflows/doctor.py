"""`labapp doctor`: is this computer ready for a session, and does a source record as it should?"""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from labapp.controls import in_the_rig, option
from labapp.errors import LabappError
from labapp.link.briefing import Briefing
from labapp.link.run_folder import active_run_folders
from labapp.present.probe import ProbeRequest
from labapp.progress import Progress, silent
from labapp.run import computer_checks
from labapp.run.computer_checks import Check, attempt, run_probe, screen_checks
from labapp.run.preparation import Prepared, RunRequest, choose_source
from labapp.store.record import SessionRecord
from labapp.store.session import load_session
from labapp.study.folder import Study
from labapp.study.protocol import load_protocol
from labapp.study.rig import Rig, load_rig, save_rig
from labapp.study.setups import Setup
from labapp.workflows.acceptance import Delay, measure_delay, signal_checks, with_delays
from labapp.workflows.external_marks import check_test_recording
from labapp.workflows.run_session import back_out, start_run

TEST_S = 30.0
SHORTEST_TEST_S, LONGEST_TEST_S = 3, 600


@dataclass(frozen=True)
class Diagnosis:
    checks: tuple[Check, ...]

    @property
    def failures(self) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.verdict == "failed")


def doctor(
    study: Study,
    source: str | None = None,
    progress: Progress = silent,
    duration_s: float = TEST_S,
    windowed: bool = False,
    recording: Path | None = None,
    channels: Mapping[str, str] | None = None,
) -> Diagnosis:
    """Check the installation, the study, the rig and the screen.

    With `source`, also make a test recording, and store the delay in the rig if it can be measured.

    With `recording`, only look for the test's marks in that file from another program, and note in
    the rig that they arrived. `channels` names its trigger or photodiode, as for an import. Nothing
    else in the study changes.
    """
    if recording is not None:
        progress(f"Reading {recording.name}", 0.0)
        return Diagnosis((check_test_recording(study, recording, channels or {}),))
    if not SHORTEST_TEST_S <= duration_s <= LONGEST_TEST_S:
        raise LabappError(f"A test takes from {SHORTEST_TEST_S} to {LONGEST_TEST_S} seconds.")
    if active_run_folders(study):
        raise LabappError("A session is running, and the test would cover its screen. Wait for it.")
    progress("Checking the installation", 0.0)
    installation = attempt("Installation", computer_checks.check_installation)
    checks = [
        installation,
        attempt("Protocols", partial(computer_checks.check_protocols, study)),
        attempt("Disk", partial(computer_checks.check_disk, study)),
    ]
    try:
        rig = load_rig(study.rig_file)
    except LabappError as error:
        return Diagnosis((*checks, Check("Rig", "failed", str(error), error.plain)))
    checks += computer_checks.rig_checks(study, rig)
    if installation.verdict == "failed":
        return Diagnosis(tuple(checks))
    request = ProbeRequest(rig=rig, windowed=windowed)
    if source is None:
        checks += _screen_alone(request, progress)
    else:
        timed = request.model_copy(update={"duration_s": duration_s})
        checks += _test_source(study, source, timed, progress)
    return Diagnosis(tuple(checks))


def _screen_alone(request: ProbeRequest, progress: Progress) -> Iterator[Check]:
    findings = run_probe(request, partial(progress, "Opening the participant's window", 0.5))
    return screen_checks(request.rig, findings)


def _test_source(
    study: Study, source: str, request: ProbeRequest, progress: Progress
) -> Iterator[Check]:
    """Record a test as a real run in a scratch study, so that it takes a session's own path."""
    rig = request.rig
    name, setup = choose_source(rig, source, RunRequest("test"))
    with tempfile.TemporaryDirectory(prefix="labapp-doctor-", ignore_cleanup_errors=True) as folder:
        briefing = _briefing(Study.create(Path(folder)), rig, name, setup)
        try:
            run = start_run(Prepared(briefing), progress)
        except LabappError as error:
            yield from _screen_alone(request, progress)
            yield Check("Source", "failed", str(error), error.plain)
            return

        def report() -> None:
            events = run.events
            elapsed_s = run.now() - events[0]["time_s"] if events else 0.0
            progress("Recording the test", min(elapsed_s / request.duration_s, 1.0))

        run.wants_samples = False
        flashes = bool(rig.trigger or rig.screen.photodiode)
        joined = {"run_folder_path": run.run_folder.folder, "flashes": flashes}
        try:
            findings = run_probe(request.model_copy(update=joined), report)
        finally:
            back_out(run)
        yield from screen_checks(rig, findings)
        if run.status.problem or not any(event["event"] == "test_end" for event in run.events):
            yield Check("Source", "failed", run.status.problem or "The test was cut short.")
            return
        session = load_session(briefing.session_folder)
        yield from signal_checks(session, run.status.streams)
        for alarm in dict.fromkeys(e["label"] for e in run.events if e["event"] == "alarm"):
            yield Check("Source", "failed", alarm)
        delay = measure_delay(session)
    yield from delay.checks
    if setup is not None and setup.recording_sources:
        yield from _settle_delays(study, name, setup, delay)
    if setup is not None and setup.is_external:
        text = (
            "The test's marks were sent. Save the other program's recording of them, and check it "
            f"by running this again with {option('--recording', 'FILE')}."
        )
        yield Check("Source", "warning", text)


def _briefing(scratch: Study, rig: Rig, source: str, setup: Setup | None) -> Briefing:
    record = SessionRecord(
        participant="test",
        protocol_name="iaps",
        session=1,
        rehearsal=True,
        source=source,
        mains_hz=rig.mains_hz,
        protocol=load_protocol(scratch, "iaps"),
    )
    return Briefing(
        study_root=scratch.root,
        record=record,
        rig=rig.model_copy(update={"backup": None, "publish_lsl": False}),
        setup=setup and _with_no_delay(setup),
    )


def _with_no_delay(setup: Setup) -> Setup:
    """Return the set-up with a delay of zero, so that the test measures the whole delay.

    Zero counts as measured, so an LSL stream's declared lag is not taken off either.
    """
    sources = [source.model_copy(update={"delay_s": None}) for source in setup.recording_sources]
    return setup.model_copy(update={"sources": sources or setup.sources, "delay_s": 0.0})


def _settle_delays(study: Study, name: str, setup: Setup, delay: Delay) -> Iterator[Check]:
    """Store the measured delays in the rig, and report each source's delay."""
    if delay.by_role:
        rig, setup = load_rig(study.rig_file), with_delays(setup, delay.by_role)
        save_rig(study.rig_file, rig.model_copy(update={"setups": rig.setups | {name: setup}}))
    signal_sources = [source for source in setup.recording_sources if source.roles]
    for source in signal_sources:
        topic = "Delay" if len(signal_sources) == 1 else f"Delay of {source.name}"
        if (delay_s := setup.delay_of(source)) is None:
            text = (
                "Not measured, so onsets leave out the lag of the screen and of the device. To "
                "measure it, wire a photodiode or the trigger port to this source."
            )
            yield Check(topic, "warning", text)
        elif delay.by_role.keys() & source.roles:
            yield Check(topic, "ok", f"{1e3 * delay_s:.1f} ms is now stored {in_the_rig()}.")
        else:
            yield Check(topic, "warning", f"Not measured; {1e3 * delay_s:.1f} ms is kept.")
