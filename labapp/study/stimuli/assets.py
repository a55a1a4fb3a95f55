"""Reading the files that a protocol's steps name: tables of items, sounds, pictures and clips."""

from pathlib import Path

from labapp.errors import LabappError
from labapp.files import sha256_of
from labapp.study.plan import Assets, Plan
from labapp.study.protocol import Protocol
from labapp.study.stimuli.item_table import read_items
from labapp.study.stimuli.media import checked_duration_s, has_sound_track


def load_assets(protocol: Protocol, folder: Path) -> Assets:
    """Read the files in `folder` that the steps name. Each is decoded, so that none fails later."""
    checksums, durations_s, items = {}, {}, {}
    for kind, name in protocol.step_files:
        path = folder / name
        if not path.is_file():
            raise LabappError(f"The protocol names {name}, and there is no such file in {folder}.")
        if kind == "items":
            items[name] = read_items(path)
            continue
        checksums[name] = sha256_of(path)
        if (duration_s := checked_duration_s(path, kind)) > 0:
            durations_s[name] = duration_s
    return Assets(checksums=checksums, durations_s=durations_s, items=items)


def needs_sound(protocol: Protocol, plan: Plan, folder: Path) -> bool:
    """Whether the plan has a sound, or a clip with a sound track."""
    trials = (*plan.practice, *plan.trials)
    clips = {folder / name for kind, name in protocol.step_files if kind == "clip"}
    clips |= {Path(trial.baseline_file) for trial in trials if trial.baseline_file}
    clips |= {Path(trial.file) for trial in trials if trial.file and protocol.medium == "clip"}
    has_sounds = bool(plan.sounds) or any(trial.sounds for trial in trials)
    return has_sounds or any(map(has_sound_track, clips))
