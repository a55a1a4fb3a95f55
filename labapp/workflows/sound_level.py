"""Playing a protocol's sounds, so that their level can be set with a meter."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from labapp.errors import LabappError
from labapp.link.children import WITHOUT_TERMINAL, python_command
from labapp.progress import Progress, silent
from labapp.run.computer_checks import Check
from labapp.study.folder import Study
from labapp.study.protocol import Protocol, load_protocol
from labapp.study.steps import SoundStep
from labapp.study.steps.step import WHITE_NOISE
from labapp.study.stimuli.assets import load_assets
from labapp.study.stimuli.check import manifest_for_run
from labapp.wording import listed
from labapp.workflows.protocol_editing import own_protocols, readable_protocols

METER_S = 3.0  # A meter needs longer than a probe lasts. The noise is as loud either way.
_LONGEST_S = 10.0  # of a sound file
_FROM_LIST = 3  # sounds that are played from the manifest


class _Playable(NamedTuple):
    """A sound as `labapp.present.sound_test` reads it."""

    file: str
    seconds: float
    volume: float

    def __str__(self) -> str:
        is_noise = self.file == WHITE_NOISE
        name = f"white noise for {self.seconds:g} s" if is_noise else Path(self.file).name
        return f"{name} at volume {self.volume:g}"


def protocols_with_sounds(study: Study) -> list[str]:
    """Name the lab's own protocols that have sounds. A template's noise would only startle."""
    own, protocols = own_protocols(study), readable_protocols(study)
    return [name for name in own if name in protocols and protocols[name].has_sounds]


def play_sounds(study: Study, name: str, progress: Progress = silent) -> Check:
    """Play each sound of a protocol in another process, and report whether that worked."""
    protocol = load_protocol(study, name)
    try:
        load_assets(protocol, study.protocols)
        sounds = list(dict.fromkeys(_sounds_of(study, protocol)))
    except LabappError as error:
        return Check("Sound", "failed", str(error))
    if not sounds:
        return Check("Sound", "ok", f"{name} has no sounds.")
    progress(f"Playing the sounds of {name}. Nobody should be wearing the headphones", 0.9)
    done = subprocess.run(
        python_command("labapp.present.sound_test"),
        input=json.dumps(sounds).encode(),
        capture_output=True,
        creationflags=WITHOUT_TERMINAL,
    )
    if done.returncode:
        return Check("Sound", "failed", f"{name} has sounds, and no sound device could play them.")
    advice = (
        "Set the level with a meter at the headphones, and then leave the computer's volume alone."
    )
    return Check("Sound", "ok", f"Played for {name}: {listed(sounds)}. {advice}")


def _sounds_of(study: Study, protocol: Protocol) -> Iterator[_Playable]:
    """Yield the sounds that the steps name, and the first few of the manifest."""
    steps = protocol.every_step
    sounds = [(sound.file, sound.volume) for step in steps for sound in step.sounds]
    for step in (step for step in steps if isinstance(step, SoundStep)):
        manifest = [] if step.file else manifest_for_run(study, protocol, rehearsal=True)
        files = (step.file, *(item.file for item in manifest[:_FROM_LIST]))
        sounds += [(file, step.volume) for file in files if file]
    for file, volume in sounds:
        if file == WHITE_NOISE:
            yield _Playable(file, METER_S, volume)
        else:
            yield _Playable(str(study.protocols / file), _LONGEST_S, volume)
