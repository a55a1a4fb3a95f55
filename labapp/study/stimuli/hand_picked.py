"""Stimuli that a lab has chosen itself: a folder for each condition, or a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from labapp.errors import LabappError
from labapp.study.protocol import Protocol
from labapp.study.stimuli.manifest import (
    ANY,
    NEUTRAL,
    PRACTICE,
    SPARE,
    Stimulus,
    read_stimulus_table,
)
from labapp.study.stimuli.media import SUFFIXES, files_in
from labapp.wording import folded, some_of


def picked_from(source: Path, protocol: Protocol) -> list[Stimulus]:
    """List the stimuli of a table, or of a folder with a subfolder for each condition."""
    if source.is_file():
        return read_stimulus_table(source, source.resolve().parent, protocol.every_condition)
    return stimuli_in_folders(source, protocol)


def stimuli_in_folders(folder: Path, protocol: Protocol) -> list[Stimulus]:
    """List the files in the subfolders of the conditions and `practice`. Names are the ids."""
    conditions = {folded(name): name for name in protocol.every_condition}
    sets = (PRACTICE, NEUTRAL) if protocol.has_neutral_clips else (PRACTICE,)
    files = files_in(folder, SUFFIXES[protocol.medium or "picture"])
    stems, stimuli = Counter(file.stem for file in files), []
    for file in files:
        name, *below = file.relative_to(folder).with_suffix("").parts
        if not below or folded(name) not in (*conditions, *sets):
            raise LabappError(
                f"{file} is in no condition's folder. Put each file in a subfolder named after its "
                f"condition ({some_of(protocol.every_condition, 12)}), or named {PRACTICE}."
            )
        condition = conditions.get(folded(name), "")
        stimulus = file.stem if stems[file.stem] == 1 else "-".join((name, *below))
        in_set = ANY if condition else folded(name)
        stimuli.append(Stimulus(stimulus, in_set, str(file), condition=condition))
    return stimuli


def dealt(stimuli: Sequence[Stimulus], protocol: Protocol) -> list[Stimulus]:
    """Deal the stimuli that have no set to the sessions in turn. What is left over is spare."""
    if protocol.design.repeat_stimuli:
        return list(stimuli)
    result = [item for item in stimuli if item.set != ANY]
    for name, condition in protocol.every_condition.items():
        waiting = [item for item in stimuli if item.condition == name and item.set == ANY]
        given = [item.set for item in result if item.condition == name]
        for turn in range(condition.count):
            for session in map(str, range(1, protocol.sessions + 1)):
                if waiting and given.count(session) <= turn:
                    result.append(replace(waiting.pop(0), set=session))
        result += [replace(item, set=SPARE) for item in waiting]
    return result
