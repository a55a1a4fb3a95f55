"""`labapp stimuli clips`: a folder of scenes and neutral clips."""

from collections import Counter
from pathlib import Path

import pandas as pd

from labapp.errors import LabappError, OptionError
from labapp.files import sha256_of
from labapp.progress import Progress, silent
from labapp.study.folder import Study
from labapp.study.protocol import Protocol, with_counts
from labapp.study.steps import Clip
from labapp.study.stimuli.manifest import NEUTRAL, SCENE, Stimulus
from labapp.study.stimuli.media import CLIP_SUFFIXES, clip_duration_s, files_in
from labapp.study.stimuli.origin import ManifestOrigin, write_origin
from labapp.workflows.stimuli.picked import pick_stimuli
from labapp.workflows.stimuli.saving import BuiltManifest, copy_notes, save_manifest

_CLIP_SLACK_S = 0.2  # A neutral clip may be this much shorter than the baseline.


def build_clips(
    study: Study,
    folder: Path,
    protocol: str = "scenes",
    sessions: int | None = None,
    per_session: int | None = None,
    replace_in_use: bool = False,
    progress: Progress = silent,
) -> BuiltManifest:
    """List a folder's clips as the manifest of the protocol named `protocol`.

    A clip is neutral if its name, or its subfolder's, starts with "neutral". A protocol with
    conditions of its own needs a subfolder for each, as in `pick_stimuli`.
    """
    counts = {"sessions": sessions, "scenes_per_session": per_session}
    revision = with_counts(study, protocol, counts)
    if revision.protocol.medium != "clip":
        raise LabappError(f"The protocol {protocol} shows no clips. Choose one that does.")
    if revision.protocol.conditions:
        return pick_stimuli(
            study, folder, protocol, (), sessions, per_session, replace_in_use, progress
        )
    files = files_in(folder, CLIP_SUFFIXES)
    clips = []
    for done, file in enumerate(files):
        progress("Checking the clips", done / len(files))
        parts = file.relative_to(folder).parts
        kind = NEUTRAL if any(part.lower().startswith(NEUTRAL) for part in parts) else SCENE
        duration_s, checksum = clip_duration_s(file), sha256_of(file)
        clips.append(Stimulus(file.stem, kind, str(file), duration_s=duration_s, checksum=checksum))
    _check_clips(revision.protocol, clips, folder)
    path = save_manifest(study, revision, clips, replace_in_use)
    write_origin(path, ManifestOrigin(folder=str(folder.resolve())))
    lengths_s = pd.DataFrame(map(vars, clips)).groupby("set")["duration_s"]
    summary = lengths_s.agg(["count", "min", "max"]).round(1).reset_index()
    summary.columns = ["Kind", "Clips", "Shortest (s)", "Longest (s)"]
    return BuiltManifest(path, summary, copy_notes(clips))


def _check_clips(protocol: Protocol, clips: list[Stimulus], folder: Path) -> None:
    baselines = [s.seconds for s in protocol.trial_steps if isinstance(s, Clip) and s.neutral]
    baseline_s = max((seconds[1] for seconds in baselines if seconds), default=0)
    for name, count in Counter(clip.stimulus for clip in clips).items():
        if count > 1:
            raise LabappError(f"{count} clips in {folder} are named {name}. Rename or remove one.")
    neutral = [clip for clip in clips if clip.set == NEUTRAL]
    if baselines and not neutral:
        raise LabappError(
            f"{folder} has no neutral clip for the baseline. Add one of at least {baseline_s:g} s "
            'whose name starts with "neutral".'
        )
    for clip in neutral:
        if clip.duration_s < baseline_s - _CLIP_SLACK_S:
            raise LabappError(
                f"{clip.file} lasts {clip.duration_s:.1f} s, and the baseline {baseline_s:g} s. "
                "Use a longer clip, or shorten the neutral clip in the protocol."
            )
    scene_count, per_session = len(clips) - len(neutral), protocol.trial_count
    if scene_count < (needed := protocol.sessions * per_session):
        fewer = scene_count // protocol.sessions
        short = (
            f"{protocol.sessions} sessions of {per_session} need {needed} scenes, and "
            f"{folder} has {scene_count}. Add clips"
        )
        if not fewer:
            raise LabappError(f"{short}.")
        advice = f"{short}, or show {fewer} in each session."
        raise OptionError(advice, "count", f"For that, add --per-session {fewer}.")
