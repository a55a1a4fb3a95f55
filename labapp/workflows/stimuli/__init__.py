"""`labapp stimuli`: from a lab's pictures, clips or sounds to a manifest.

There is one function for each way of choosing stimuli, and each returns a `BuiltManifest`:

- `build_pictures` (in `by_norms`) chooses matched sets of pictures by their normative ratings.
- `pick_stimuli` (in `picked`) lists stimuli that the lab has sorted into conditions itself.
- `build_clips` (in `clip_folder`) lists a folder of film scenes and neutral clips.

`shortfall` refuses a list that is too short for the protocol, and `saving` writes the manifest.
The reading and matching are done by `labapp.study.stimuli`.
"""

from labapp.workflows.stimuli.by_norms import build_pictures
from labapp.workflows.stimuli.clip_folder import build_clips
from labapp.workflows.stimuli.picked import pick_stimuli
from labapp.workflows.stimuli.saving import BuiltManifest

__all__ = ["BuiltManifest", "build_clips", "build_pictures", "pick_stimuli"]
