"""Everything that describes a study before its data exist. Nothing here records or analyses.

The files that people edit, each read into pydantic models:

- `protocol` (with `steps`, `screens`, `scoring` and `analysis_plan`): `load_protocol`.
- `rig` (with `setups`, `channels` and `amplifiers`): the lab's equipment, from `load_rig`.
- `participant_fields`: what the study notes about people. `participants` stores the answers.
- `stimuli`: the manifest of pictures, clips or sounds.

`folder.Study` says where those files are. `toml_model` reads them and words their mistakes,
`toml_edit` changes them without losing comments, and `shapes` describes their keys to forms.

From a protocol to a session:

- `planning.make_plan` draws a `plan.Plan` from a protocol, a manifest and a seed, in an order from
  `order`. `replanning` updates a plan when its session is resumed.
- `script.Script` turns a protocol and a plan into cues, which the presenter and simulator follow.
"""
