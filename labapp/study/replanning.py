"""Bringing a stored plan up to date before its session is resumed."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from labapp.study.plan import Plan, PlannedTrial
from labapp.study.stimuli.excluded_pictures import barred_stimuli, is_excluded
from labapp.study.stimuli.manifest import ANY, SCENE, SPARE, Stimulus
from labapp.study.stimuli.selection import History, take_nearest


def replanned(
    plan: Plan, manifest: Sequence[Stimulus], history: History, finished: Collection[int]
) -> Plan:
    """Update the unfinished trials of a plan from today's manifest and exclusions.

    Their files are looked up again, because a study can be moved. A stimulus that has been excluded
    meanwhile is replaced by a spare. With no spare left it stays in the plan, and the run skips it.
    """
    listed = {item.stimulus: item for item in manifest}
    files = {item.checksum: item.file for item in manifest if item.checksum}
    by_name = {(item.stimulus, item.checksum): item.file for item in manifest}

    def refreshed(trial: PlannedTrial) -> PlannedTrial:
        known = listed.get(trial.stimulus)
        file = by_name.get((trial.stimulus, trial.checksum)) or files.get(trial.checksum)
        changes = {
            "file": file or trial.file,
            "baseline_file": files.get(trial.baseline_checksum, trial.baseline_file),
            "description": trial.description or (known.description if known else ""),
        }
        return trial.model_copy(update=changes)

    trials = [trial if trial.trial in finished else refreshed(trial) for trial in plan.trials]
    practice = tuple(map(refreshed, plan.practice))
    plan = plan.model_copy(update={"practice": practice, "trials": tuple(trials)})
    barred = barred_stimuli(plan, history.exclusions)
    used = {trial.stimulus for trial in (*plan.practice, *trials)} | set(history.seen)
    spares = [
        item
        for item in manifest
        if item.set in (SPARE, ANY, SCENE)
        and item.stimulus not in used
        and not is_excluded(item, history.exclusions)
    ]
    for index, trial in enumerate(trials):
        has_spare = any(spare.condition == trial.condition for spare in spares)
        if trial.stimulus in barred and trial.trial not in finished and has_spare:
            old = replace(listed.get(trial.stimulus) or Stimulus("", ""), condition=trial.condition)
            trials[index] = _showing(trial, take_nearest(spares, old), old, history)
    return plan.model_copy(update={"trials": tuple(trials)})


def _showing(trial: PlannedTrial, spare: Stimulus, old: Stimulus, history: History) -> PlannedTrial:
    """Return `trial` with `spare` in place of the stimulus `old`."""
    copied = ("stimulus", "description", "file", "checksum", "columns")
    changes = {name: getattr(spare, name) for name in copied}
    changes["seen_before"] = spare.stimulus in history.seen_in_voided
    if trial.duration_s == old.duration_s:  # The trial lasts as long as its file.
        changes["duration_s"] = spare.duration_s
    return trial.model_copy(update=changes)
