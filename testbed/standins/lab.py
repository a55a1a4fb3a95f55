"""A small picture study, whose sessions run in virtual time with no window or amplifier."""

import numpy as np
import tomlkit
from PIL import Image

from labapp.acquire.pump import Arrival
from labapp.acquire.source import Chunk
from labapp.acquire.storage import Storage
from labapp.acquire.watch import ParticipantWatch
from labapp.files import sha256_of
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.run.preparation import RunRequest
from labapp.study.protocol import QUADRANTS
from labapp.study.stimuli.manifest import Stimulus, write_manifest
from labapp.workflows.backup import back_up_session
from labapp.workflows.run_session import prepare_run
from labapp.workflows.study_setup import init_study
from testbed.standins.display import VirtualRun

SUBJECTS = ("spider", "snake", "kitten", "lake", "chair", "cake")
RATE_HZ = 200
ECG = StreamInfo("amp", RATE_HZ, (ChannelInfo("ECG", "ecg", "mV"),))
RIG = """
[[setups.biopac.sources]]
kind = "mp150"
channels = [{ input = 1, role = "ecg", amplifier = "ECG100C", gain = 1000 }]
"""


def small_study(root, backup=None):
    """Create a study of three sessions of four pictures, each named after its subject."""
    study = init_study(root)
    study.rig_file.write_text((f"backup = '{backup}'" if backup else "") + RIG, encoding="utf-8")
    path = study.protocols / "iaps.toml"
    protocol = tomlkit.parse(path.read_text("utf-8"))
    protocol.update({"sessions": 3, "roles": ["ecg"], "days_between_sessions": 0})
    protocol["design"].update({"pictures_per_quadrant": 1, "block_size": 1, "practice_trials": 0})
    protocol["timing"].update({"picture_s": 1, "blank_s": 1, "rest_s": 0})
    path.write_text(tomlkit.dumps(protocol), encoding="utf-8")
    (root / "pictures").mkdir()
    pictures = []
    for at, quadrant in enumerate(QUADRANTS):
        for number, chosen_for in enumerate(("1", "2", "3", *["spare"] * 7)):
            subject = SUBJECTS[(at + number) % len(SUBJECTS)]
            file = root / "pictures" / f"{subject}-{at}{number}.png"
            Image.new("RGB", (4, 4), (at, number, 0)).save(file)
            pictures.append(
                Stimulus(
                    file.stem, chosen_for, str(file), subject, 5, 5, quadrant, 1, sha256_of(file)
                )
            )
    write_manifest(study.manifest_file("iaps"), pictures)
    return study


def run_session(study, code="P01", trials=None, ending="stopped", meanwhile=None, **request):
    """Run `trials` more trials, or all that are left. Returns the folder and the events.

    The ending "killed" leaves the session as a killed recorder would. `meanwhile` is called in the
    first blank.
    """
    briefing = prepare_run(study, RunRequest(code, "iaps", **request)).briefing
    briefing.autopilot = True
    watch, run = ParticipantWatch(briefing), VirtualRun(briefing, rate_hz=None)
    run.barred = watch.barred

    def look_again(run):
        meanwhile()
        watch.read()
        run.barred = watch.barred

    def send(time_s, event, send=run.send):
        send(time_s, event)
        run.must_stop = len(run.times_s("end")) == trials

    run.send = send
    if meanwhile:
        run.on("blank", 0.1, look_again)
    run.run()

    storage = Storage(briefing)
    storage.open(briefing)
    start_s = run.events[0]["time_s"] - 1
    samples = np.sin(np.arange(round((run.time_s + 1 - start_s) * RATE_HZ)))[:, None] + 2
    for first in range(0, len(samples), 50):
        block = samples[first : first + 50]
        last_s = start_s + (first + len(block) - 1) / RATE_HZ
        storage.add_arrivals([Arrival(ECG, Chunk(0, block, last_s), last_s)])
        storage.flush()
    for event in run.events:
        storage.add_event(event)
    storage.flush()
    if ending == "killed":
        storage._is_finishing = True
        storage._sync_now.set()
        storage._syncer.join()
        storage._writer.sync()
        storage._writer.release()
    else:
        done = len(briefing.finished_trials) + len(run.times_s("end"))
        assert storage.finish("complete" if done == len(briefing.record.plan.trials) else ending)
        back_up_session(study, storage.folder)
    return storage.folder, run.events


def shown(events):
    return [event["stimulus"] for event in events if event["event"] == "onset"]
