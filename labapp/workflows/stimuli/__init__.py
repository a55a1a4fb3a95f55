"""`labapp stimuli`: from a lab's pictures, clips or sounds to a manifest."""

from labapp.workflows.stimuli.by_norms import build_pictures
from labapp.workflows.stimuli.clip_folder import build_clips
from labapp.workflows.stimuli.picked import pick_stimuli
from labapp.workflows.stimuli.saving import BuiltManifest

__all__ = ["BuiltManifest", "build_clips", "build_pictures", "pick_stimuli"]
