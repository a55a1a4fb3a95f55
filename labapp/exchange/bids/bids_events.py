"""A session's trials as a BIDS events table. Only the columns described here leave the study."""

from pathlib import Path

from labapp.exchange.bids.bids_signals import write_json, write_tsv
from labapp.store.corrections import last_decisions, read_corrections
from labapp.store.session import Session

REST_KEYS = {"rest_start": "RestStartTimes", "rest_end": "RestEndTimes"}
RENAMED = {
    "onset_s": "onset",
    "duration_s": "duration",
    "condition": "trial_type",
    "response_time_s": "response_time",
}
_DESCRIPTIONS = {
    "onset": "Start of the picture, scene or recall period, from the session's first sample.",
    "duration": "How long the trial's stimulus or window lasted.",
    "trial_type": "The trial's condition.",
    "trial": "Number of the trial in its session.",
    "block": "Number of the trial's block. Where there were no blocks, each trial is its own.",
    "stimulus": "Identifier of the picture, clip or cue in its stimulus set.",
    "stim_file": "The picture or clip.",
    "valence_norm": "Valence class of the stimulus, by the norms of its set.",
    "arousal_norm": "Arousal class of the stimulus, by the norms of its set.",
    "valence_self": "Valence class that the participant reported.",
    "arousal_self": "Arousal class that the participant reported.",
    "valence_rating": "Valence that the participant reported, from 0 (unpleasant) to 1 (pleasant).",
    "arousal_rating": "Arousal that the participant reported, from 0 (calm) to 1 (excited).",
    "response_time": "Time from the appearance of the rating screen to the answer.",
    "cue_s": "Start of the cue before the recall period.",
    "baseline_onset_s": "Start of the neutral clip before the scene.",
    "baseline_offset_s": "End of the neutral clip before the scene.",
    "code": "Trigger code of the trial.",
    "skipped": "Whether the stimulus was ended early.",
    "seen_before": "Whether the participant had been shown the stimulus before.",
    "late_frames": "Number of late frames during the stimulus.",
    "gap": "Whether samples are missing during the trial.",
    "flag": "What did not go as planned in the trial, such as a cough.",
    "rejected": "Signals of this trial that a reviewer rejected.",
}


def write_events(
    stem: Path,
    session: Session,
    stimulus_files: dict[str, str],
    sidecar: dict[str, object],
    with_log: bool,
) -> None:
    """Write the events table and its sidecar. `with_log` adds an imported table's other columns."""
    trials = session.trials
    logged = session.record.provenance.log_columns if with_log else []
    logged = [name for name in logged if name not in (*_DESCRIPTIONS, *sidecar)]
    descriptions = _DESCRIPTIONS | dict.fromkeys(logged, "As the imported table had it.")
    listed = (name for trial in session.record.plan.trials for name in trial.columns)
    declared = dict.fromkeys(listed, "As the list of stimuli has it.")
    declared |= session.record.protocol.trial_columns
    descriptions |= {name: text for name, text in declared.items() if name not in descriptions}
    rejected: dict[int | None, list[str]] = {}
    decisions = last_decisions(read_corrections(session.folder), list(session.signals))
    for (trial, role), decision in decisions.items():
        if decision.action == "reject" and role in session.signals:
            rejected.setdefault(trial, []).append(role)
    table = trials.drop(columns=[*RENAMED.values()], errors="ignore").rename(columns=RENAMED)
    table = table.assign(
        stim_file=trials["stimulus"].map(stimulus_files),
        rejected=trials["trial"].map({trial: ",".join(roles) for trial, roles in rejected.items()}),
    )
    always = ("onset", "duration", "trial_type")
    filled = table.columns[table.notna().any()]
    kept = [name for name in descriptions if name in always or name in filled]
    table = table[kept].sort_values("onset", kind="stable")
    flags = table.select_dtypes(bool).columns
    table[flags] = table[flags].astype(str).map(str.lower)
    path = stem.with_name(f"{stem.name}_events.tsv")
    write_tsv(table, path)
    in_seconds = ("onset", "duration", "response_time")
    described = {
        name: {"Description": descriptions[name]}
        | ({"Units": "s"} if name in in_seconds or name.endswith("_s") else {})
        for name in kept
    }
    write_json(path.with_suffix(".json"), sidecar | described)
