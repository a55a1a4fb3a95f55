"""The first moment of a run, and the command line in poor surroundings."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.util import Finalize

import pytest

from labapp import load_session
from labapp.acquire.recorder import Recorder
from labapp.link.presenter import PresenterLink
from labapp.link.run_folder import RunFolder
from labapp.run.preparation import RunRequest
from labapp.workflows.run_session import prepare_run
from testbed.standins.presenter import MODULE


# Guards against https://github.com/sccn/liblsl/issues/176
def test_the_first_event_of_30_hasty_starts_is_stored(study):
    """The events are sent before the recorder even listens. Threads stand in for the processes."""

    def stored_labels(number):
        briefing = prepare_run(study, RunRequest(f"P{number}", "quick", "simulated")).briefing
        run_folder = RunFolder.create(briefing)
        with subprocess.Popen([sys.executable, "-S"], stdin=subprocess.PIPE) as window:
            run_folder.write_briefing(briefing.model_copy(update={"presenter_pid": window.pid}))
            link = PresenterLink(run_folder.folder)
            for label in "abc":
                link.send(link.now(), {"event": "mark", "label": label})
            recording = recorders.submit(Recorder(run_folder).record)
            link.close()
        recording.result()
        Finalize(None, run_folder.end, exitpriority=-1)  # after the listener removes its socket
        events = load_session(briefing.session_folder).events
        return "".join(events["label"][events["event"] == "mark"])

    with ThreadPoolExecutor(5) as presenters, ThreadPoolExecutor(5) as recorders:
        assert list(presenters.map(stored_labels, range(30))) == ["abc"] * 30


@pytest.mark.skipif(sys.platform == "win32", reason="closes a descriptor between fork and exec")
def test_a_run_needs_no_input_stream_and_works_from_another_folder(study, tmp_path):
    options = ["--protocol", "quick", "--source", "simulated", "--trials", "1", "--study"]
    command = [sys.executable, "-m", MODULE, "run", "P01", *options, study.root]
    subprocess.run(["sh", "-c", 'exec "$@" <&-', "sh", *command], cwd=tmp_path, check=True)
    assert load_session(study.session_folder("P01", "quick", 1)).state == "complete"


# Guards against https://github.com/labstreaminglayer/pylsl/issues/56
def test_without_liblsl_help_and_features_work_and_a_run_gives_one_instruction(
    study, cli, monkeypatch
):
    (study.root / "empty.so").touch()
    monkeypatch.setenv("PYLSL_LIB", str(study.root / "empty.so"))
    protocol = study.protocols / "iaps.toml"
    text = protocol.read_text(encoding="utf-8").replace("rest_s = 300", "rest_s = 0")
    protocol.write_text(text.replace("quadrant = 20", "quadrant = 5"), encoding="utf-8")
    cli("--help")
    cli("simulate", "S01", "--sessions", 1)
    cli("features", "S01", "--out", "features.csv")
    refusal = cli("run", "R01", "--source", "simulated", fails=True).stderr
    assert refusal.count("pip install") == 1
    assert study.participant_codes() == ["S01"]
