"""A presenter with no window, on the real link: for tests and benchmarks of the recorder.

`python -m testbed.standins.presenter run P01 …` is `labapp run` with this presenter. It notes each
event in logs/sent.jsonl, as the truth to compare a session with.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from testbed.waiting import wait_until

ROOT = Path(__file__).resolve().parents[2]
MODULE = "testbed.standins.presenter"


def write_quick_protocol(study, trial_s=0.2, roles=("ecg",), sessions=3):
    """Write protocols/quick.toml, with 300 short recall trials that need no stimulus files."""
    text = study.protocol_files()["recall"].read_text(encoding="utf-8")
    values = {"roles": list(roles), "sessions": sessions, "recall_s": trial_s, "blank_s": 0.1}
    for key, value in (values | {"rest_s": 0}).items():
        text = re.sub(rf"(?m)^{key} = .*$", f"{key} = {json.dumps(value)}", text)
    (study.protocols / "quick.toml").write_text(text, encoding="utf-8")


def start_command(study, *arguments):
    return psutil.Popen(
        [sys.executable, "-m", MODULE, *map(str, arguments)],
        cwd=study.root,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def child_of(starter, name):
    """Return the starter's own living recorder, presenter or probe, or None."""
    modules = {
        "recorder": {"labapp.acquire"},
        "presenter": {"labapp.present", MODULE},
        "probe": {"labapp.present.probe"},
    }
    for child in starter.children():
        with suppress(psutil.Error):
            if modules[name].intersection(child.cmdline()) and is_alive(child):
                return child
    return None


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def sent_events(study):
    path = study.logs / "sent.jsonl"
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def _present(folder):
    from labapp.link.presenter import PresenterLink

    link = PresenterLink(folder)
    briefing = link.briefing

    def send(event, **fields):
        time_s, event = link.now(), {"event": event, **fields}
        link.send(time_s, event)
        path = briefing.study.logs / "sent.jsonl"
        with suppress(FileNotFoundError), path.open("a", encoding="utf-8") as log:
            log.write(json.dumps(event | {"time_s": time_s}) + "\n")

    def wait(duration_s, or_until=lambda: False):
        due_s = link.now() + duration_s
        wait_until(lambda: link.must_stop or link.now() >= due_s or or_until(), 3600)

    send("display", refresh_rate_hz=60.0)
    for trial in briefing.record.plan.trials:
        if trial.trial in briefing.finished_trials:
            continue
        wait(trial.blank_s)
        wait(3600, lambda: not link.hold)
        if link.must_stop:
            break
        if link.is_barred(trial.stimulus):
            send("end", trial=trial.trial, skipped=True, excluded=True)
            continue
        send("onset", trial=trial.trial, stimulus=trial.stimulus)
        due_s = link.now() + trial.duration_s
        wait(trial.duration_s, link.take_skip)
        if link.must_stop:
            break
        send("offset", trial=trial.trial, skipped=link.now() < due_s)
        send("rating", trial=trial.trial, valence_self="positive")
        send("end", trial=trial.trial)
    link.close()


if __name__ == "__main__":
    if Path(sys.argv[1]).is_absolute():
        _present(Path(sys.argv[1]))
    else:
        from labapp.cli import main
        from labapp.link.children import MODULES

        MODULES["presenter"] = MODULE
        main()
