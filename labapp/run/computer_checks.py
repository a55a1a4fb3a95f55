"""The doctor's checks of this computer: installation, study, disk and screen."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import metadata
from typing import Literal

from pydantic import ValidationError

from labapp.controls import in_the_rig
from labapp.errors import LabappError, os_error_sentence
from labapp.link.children import WITHOUT_TERMINAL, python_command
from labapp.link.lsl_config import load_lsl
from labapp.present.probe import ProbeFindings, ProbeRequest
from labapp.store.admission import check_free_space
from labapp.store.study_copy import backup_problem
from labapp.study.folder import Study
from labapp.study.protocol import load_protocol
from labapp.study.rig import Rig
from labapp.study.stimuli.assets import load_assets

Verdict = Literal["ok", "warning", "failed"]
_HOUR_BYTES = 3600 * 1000 * 5 * 8  # five channels at 1000 Hz
_WINDOW_OPENS_WITHIN_S = 90.0


@dataclass(frozen=True)
class Check:
    """One line of the doctor's findings.

    `text` says what was found and, if something is wrong, what to do. `plain` replaces it in the
    console, where `text` names keys or options that the console does not have.
    """

    topic: str
    verdict: Verdict
    text: str
    plain: str = ""


def attempt(topic: str, check: Callable[[], str]) -> Check:
    """Run a check that returns its finding or raises an error, and return either as a `Check`."""
    try:
        return Check(topic, "ok", check())
    except LabappError as error:
        return Check(topic, "failed", str(error), error.plain)
    except OSError as error:
        return Check(topic, "failed", os_error_sentence(error))


def check_installation() -> str:
    needed = [line for line in metadata.requires("labapp") or () if ";" not in line]
    names = [re.split(r"[^\w.-]", requirement)[0] for requirement in needed]
    if missing := [name for name in names if not any(metadata.distributions(name=name))]:
        raise LabappError(f"Packages are missing. Run: python -m pip install {' '.join(missing)}")
    major, minor = divmod(load_lsl().library_version(), 100)
    return (
        f"labapp {metadata.version('labapp')}, Python {sys.version.split()[0]}, "
        f"PsychoPy {metadata.version('psychopy')}, liblsl {major}.{minor}."
    )


def check_protocols(study: Study) -> str:
    for name in study.protocol_files():
        load_assets(load_protocol(study, name), study.protocols)
    return f"{', '.join(study.protocol_files())}."


def check_disk(study: Study) -> str:
    check_free_space(study.root, _HOUR_BYTES)
    with tempfile.TemporaryFile(dir=study.sessions if study.sessions.is_dir() else study.root):
        return f"Writable, with {shutil.disk_usage(study.root).free / 1e9:,.1f} GB free."


def rig_checks(study: Study, rig: Rig) -> Iterator[Check]:
    if rig.setups:
        yield Check("Rig", "ok", f"Mains at {rig.mains_hz} Hz. Set-ups: {', '.join(rig.setups)}.")
    else:
        yield Check("Rig", "warning", f"No set-up yet. To record, describe one {in_the_rig()}.")
    if rig.publish_lsl:
        yield Check(
            "Network", "warning", "The signals are offered over LSL: other computers can read them."
        )
    if rig.backup is None:
        yield Check("Backup", "warning", f"None. Name a folder on another disk {in_the_rig()}.")
    elif problem := backup_problem(study, rig.backup):
        yield Check("Backup", "failed", problem)
    else:
        yield Check("Backup", "ok", f"To {rig.backup}.")


def run_probe(request: ProbeRequest, meanwhile: Callable[[], None]) -> ProbeFindings:
    """Open the test window in its own process, and call `meanwhile` until it has finished.

    A graphics driver that crashes or hangs then takes only that process with it.
    """
    command = python_command("labapp.present.probe")
    deadline_s = time.monotonic() + _WINDOW_OPENS_WITHIN_S + request.duration_s
    with tempfile.TemporaryFile() as request_file, tempfile.TemporaryFile() as output:
        request_file.write(request.model_dump_json().encode())
        request_file.seek(0)
        probe = subprocess.Popen(
            command,
            stdin=request_file,
            stdout=output,
            stderr=output,
            creationflags=WITHOUT_TERMINAL,
        )
        try:
            while probe.poll() is None and time.monotonic() < deadline_s:
                meanwhile()
                time.sleep(0.1)
        finally:
            probe.kill()
            probe.wait()
        output.seek(0)
        lines = output.read().decode(errors="replace").strip().splitlines() or ["no message"]
    try:
        return ProbeFindings.model_validate_json(next((x for x in lines if x.startswith('{"')), ""))
    except ValidationError:
        problem = f"The test window crashed or hung ({lines[-1]}). Update the graphics driver."
        return ProbeFindings(screen_problem=problem)


def screen_checks(rig: Rig, findings: ProbeFindings) -> Iterator[Check]:
    if (refresh := findings.refresh) is None:
        yield Check("Screen", "failed", findings.screen_problem)
    else:
        width, height = findings.size
        names = [f'"{name}"' for name in findings.screen_names] or ["The only one"]
        others = f" Also connected: {', '.join(names[1:])}." if len(names) > 1 else ""
        yield Check("Screen", "ok", f"{names[0]}, {width} × {height} pixels.{others}")
        if refresh.problem:
            yield Check("Refresh", "warning", refresh.problem)
        else:
            yield Check("Refresh", "ok", f"{refresh.rate_hz:.1f} Hz, in step with the screen.")
    if findings.trigger_problem:
        yield Check("Trigger port", "failed", findings.trigger_problem)
    elif rig.trigger:
        yield Check("Trigger port", "ok", f"{rig.trigger.port} is open.")
