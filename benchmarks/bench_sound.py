"""When sounds really start: a real session, heard back through a virtual sound card's loopback.

It needs PulseAudio (`pulseaudio`, `pulseaudio-utils` and `libasound2-plugins` on Debian).
"""

import os
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from unittest.mock import patch

import numpy as np

from benchmarks.measure import Result
from labapp import load_session
from labapp.link.lsl_config import load_lsl
from labapp.run.preparation import RunRequest
from labapp.workflows.run_session import run_session
from labapp.workflows.study_setup import init_study

RATE_HZ, CHUNK = 8000, 40
PROTOCOL = """
title = "Probes"
roles = ["audio"]
conditions.any.count = 20

[[trial]]
step = "picture"
seconds = 2.5
sounds = [{ name = "with_flip" }, { name = "probe", at_s = [1, 2] }]

[[trial]]
step = "blank"
seconds = 0.5
"""
RIG = '[[setups.card.sources]]\nkind = "lsl"\nstream = "loopback"\nrole = "audio"\n'


def run(scratch: Path) -> Iterator[Result]:
    if not (shutil.which("pulseaudio") and shutil.which("parec")):
        print("Skipped: PulseAudio is not installed.")
        return
    study = init_study(scratch / "study")
    (study.protocols / "probes.toml").write_text(PROTOCOL, encoding="utf-8")
    study.rig_file.write_text(RIG, encoding="utf-8")
    with _virtual_card(scratch):
        outcome = run_session(study, RunRequest("R01", "probes", autopilot=True, windowed=True))
    session = load_session(outcome.folder)
    sounds = session.events.dropna(subset="sound_file")
    lags_ms = 1000 * (sounds["time_s"] - sounds["scheduled_s"])
    yield Result("Sounds found in the loopback", lags_ms.count(), "of 40", at_least=40)
    yield Result("Heard after the sound's event, median", lags_ms.median(), "ms")
    yield Result("Worst departure from that median", (lags_ms - lags_ms.median()).abs().max(), "ms")
    first = sounds[sounds["event"] == "with_flip"]
    off_ms = 1000 * np.abs(first["scheduled_s"].to_numpy() - session.trials["onset_s"].to_numpy())
    yield Result("A sound at 0 s against its picture's flip, median", np.median(off_ms), "ms")


@contextmanager
def _virtual_card(scratch: Path) -> Iterator[None]:
    """Run a private sound server on a Unix socket, whose output comes back as an LSL stream."""
    socket = scratch / "pulse"
    modules = (
        f"module-native-protocol-unix socket={socket} auth-anonymous=1",
        "module-null-sink sink_name=card rate=48000",
    )
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
    command += [f"--load={module}" for module in modules]
    variables = {"PULSE_SERVER": f"unix:{socket}", "PULSE_RUNTIME_PATH": str(scratch / "run")}
    # Psychtoolbox's own copy of ALSA must be told where the plug-in is. It would also have
    # `pactl` suspend the server, to reach a real card directly.
    plug_in = next(Path("/usr/lib").glob("*/alsa-lib/libasound_module_pcm_pulse.so"))
    (scratch / "alsa").write_text(f'pcm_type.pulse.lib "{plug_in}"\npcm.default.type pulse\n')
    (scratch / "pactl").symlink_to("/bin/true")
    variables |= {
        "ALSA_CONFIG_PATH": str(scratch / "alsa"),
        "PATH": f"{scratch}:{os.environ['PATH']}",
    }
    listen = ["parec", "--device=card.monitor", "--format=float32le", "--channels=1"]
    listen += [f"--rate={RATE_HZ}", "--latency-msec=5"]
    with (
        patch.dict(os.environ, variables),
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as server,
    ):
        try:
            while not socket.exists():
                time.sleep(0.05)
            with subprocess.Popen(listen, stdout=subprocess.PIPE) as listener:
                listener.stdout.read(4 * CHUNK)  # The idle card takes up to 2 s to wake.
                threading.Thread(target=_relay, args=[listener.stdout], daemon=True).start()
                try:
                    yield
                finally:
                    listener.kill()
        finally:
            server.terminate()


def _relay(heard: IO[bytes]) -> None:
    lsl = load_lsl()
    outlet = lsl.StreamOutlet(lsl.StreamInfo("loopback", "Audio", 1, RATE_HZ, "float32", ""))
    while not heard.closed and len(block := heard.read(4 * CHUNK)) == 4 * CHUNK:
        outlet.push_chunk(np.frombuffer(block, np.float32)[:, None].copy(), lsl.local_clock())
