"""`labapp run`, with its real window, through each way of recording."""

import re
import subprocess
import sys
from contextlib import ExitStack, closing, suppress

import numpy as np
import psutil
import pytest

from labapp.link.lsl_config import load_lsl
from labapp.store.session import load_session
from labapp.workflows.run_session import attach_run
from testbed.standins import body, presenter
from testbed.standins.acqknowledge import AcqKnowledgeStandIn
from testbed.standins.lsl_device import LslDevice
from testbed.standins.mp150 import Mp150StandIn
from testbed.standins.trigger_cable import TriggerCable

EEG = [(f"E{number}", "EEG", "microvolts") for number in range(64)]


@pytest.fixture
def held():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def run(study, own_screen):
    """Gives the session, and every address that one of the run's processes listened on."""
    protocol = (study.protocols / "iaps.toml").read_text(encoding="utf-8")
    for key, value in {"picture_s": 0.4, "blank_s": 0.2, "rest_s": 0, "practice_trials": 0}.items():
        protocol = re.sub(rf"(?m)^{key} = .*$", f"{key} = {value}", protocol)
    (study.protocols / "iaps.toml").write_text(protocol, encoding="utf-8")

    def run(source, rig_text, *options):
        study.rig_file.write_text(rig_text, encoding="utf-8")
        arguments = ["run", "R01", "--source", source, "--autopilot", "--trials", "4", *options]
        command = subprocess.Popen([sys.executable, "-m", "labapp", *arguments], cwd=study.root)
        addresses, starter = set(), psutil.Process(command.pid)
        while command.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                for process in (starter, *starter.children(recursive=True)):
                    unconnected = (each for each in process.net_connections() if not each.raddr)
                    addresses |= {each.laddr.ip for each in unconnected if each.laddr}
                command.wait(0.2)
        session = load_session(study.session_folder("R01", "iaps", 1))
        assert (command.returncode, session.state, len(session.trials)) == (0, "complete", 4)
        return session, addresses

    return run


def assert_part_of(recorded, played):
    """Every sample, from wherever the session began. Gives that place."""
    recorded = recorded[np.isfinite(recorded).argmax() :]
    starts = np.flatnonzero(np.isclose(played[: -len(recorded)], recorded[0], 0, 1e-9))
    same = [at for at in starts if np.allclose(played[at : at + len(recorded)], recorded, 0, 1e-9)]
    assert same
    return same[0]


def test_an_mp150_with_triggers_listens_on_nothing(run, held, tmp_path):
    unit = Mp150StandIn(tmp_path / "unit")
    cable = held(TriggerCable(unit.set_code))
    session, addresses = run("mp150", cable.rig_text() + unit.rig_text(trigger_lines=True))
    played = unit.expected(300_000)
    for at, role in enumerate(body.ROLES):
        assert_part_of(session.signals[role].samples, played[:, at])
    trigger = session.signals["trigger"]
    rises = 1 + np.flatnonzero(np.diff(trigger.samples) > 0)
    assert trigger.samples[rises].tolist() == session.trials["code"].tolist()
    assert abs(np.median(rises / trigger.rate - session.trials["onset_s"])) < 0.05
    assert addresses == set()


def test_acqknowledge_and_an_eeg_amplifier_at_once(run, held):
    graph, amplifier = held(AcqKnowledgeStandIn()), held(LslDevice(EEG, rate_hz=1024))
    rig_text = graph.rig_text("both") + amplifier.rig_text("both", 'role = "eeg"')
    session, _ = run("both", rig_text)
    for role in body.ROLES:
        assert_part_of(session.signals[role].samples, graph.expected(role, 300_000))
    eeg = session.signals["eeg"].samples
    eeg = eeg[:, np.isfinite(eeg[0])]
    np.testing.assert_array_equal(eeg.T, amplifier.values(eeg[0, 0] + np.arange(eeg.shape[1])))
    assert not session.trials["gap"].any()
    onsets = [f"onset {row.trial} {row.stimulus}" for row in session.trials.itertuples()]
    assert [label for label in graph.markers if label.startswith("onset")] == onsets
    assert not graph.acquiring


def test_an_unplugged_mp150_leaves_a_gap_of_the_right_length_and_is_published(study, tmp_path):
    unit = Mp150StandIn(tmp_path / "unit")
    study.rig_file.write_text("publish_lsl = true\n" + unit.rig_text(), encoding="utf-8")
    presenter.write_quick_protocol(study)
    command, lsl = presenter.start_command(study, "run", "P01", "--protocol", "quick"), load_lsl()
    try:
        presenter.wait_until(lambda: len(presenter.sent_events(study)) > 20)
        inlet = lsl.StreamInlet(lsl.resolve_byprop("name", "labapp MP150", timeout=30)[0])
        published, _ = inlet.pull_chunk(30, 100)
        unit.state.unplugged = 1
        presenter.wait_until(lambda: not unit.state.sampling)
        unit.state.unplugged, sent_count = 0, len(presenter.sent_events(study))
        presenter.wait_until(lambda: len(presenter.sent_events(study)) > sent_count + 20)
    finally:
        attach_run(study, "P01").stop()
        output, _ = command.communicate()
    assert "No samples arrive from MP150" in output
    played = unit.expected(300_000, acquisition=0)[:, 1]
    assert_part_of(np.array(published)[:, 1], played)
    cor = load_session(study.session_folder("P01", "quick", 1)).signals["cor"]
    ((lost, back),) = np.round(np.array(cor.gaps_s()) * cor.rate).astype(int)
    first_played = assert_part_of(cor.samples[:lost], played)
    np.testing.assert_allclose(cor.samples[back:], unit.expected(len(cor.samples) - back)[:, 1])
    true_back = unit.sample_numbers(1)[0] - unit.sample_numbers(1, 0)[0] - first_played
    assert back == pytest.approx(true_back, abs=10)


def test_each_source_is_put_back_by_its_own_delay(study, held, tmp_path):
    """Every source carries a ramp or known samples, so each onset's true sample is known."""
    unit = Mp150StandIn(tmp_path / "unit")
    declares = held(LslDevice([("P", "", "")], clock_shift_s=0.12, declared_lag="0.12"))
    measured = held(LslDevice([("E", "", "uV")], clock_shift_s=0.2, declared_lag="0.05"))
    rig_text = unit.rig_text("all") + "delay_s = 0.03\n"
    rig_text += declares.rig_text("all", 'role = "pulse"')
    rig_text += measured.rig_text("all", 'role = "eeg"\ndelay_s = 0.2')
    study.rig_file.write_text(rig_text, encoding="utf-8")
    presenter.write_quick_protocol(study)
    presenter.start_command(
        study, *["run", "P01", "--protocol", "quick", "--autopilot", "--trials", "8"]
    ).communicate()
    session = load_session(study.session_folder("P01", "quick", 1))
    sent_s = np.array([e["time_s"] for e in presenter.sent_events(study) if e["event"] == "onset"])

    def at_onsets(role):
        return np.round(session.trials["onset_s"] * session.signals[role].rate).astype(int)

    for role, device in (("pulse", declares), ("eeg", measured)):
        taken_s = device.started_s + session.signals[role].samples.ravel()[at_onsets(role)] / 1000
        np.testing.assert_allclose(taken_s, sent_s, rtol=0, atol=0.004)
    cor = session.signals["cor"].samples
    shift = assert_part_of(cor[np.isfinite(cor)], unit.expected(300_000)[:, 1])
    numbers = unit.sample_numbers(1)[0] + shift - np.isfinite(cor).argmax() + at_onsets("cor")
    np.testing.assert_allclose(unit.time_s(numbers), sent_s + 0.03, rtol=0, atol=0.004)


def test_external_sends_each_trials_code(run, held):
    cable = held(TriggerCable())
    session, addresses = run("external", cable.rig_text(), "--speed", "5")
    assert cable.codes == session.trials["code"].tolist()
    assert (session.signals, addresses) == ({}, set())
