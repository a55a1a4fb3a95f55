"""A study's pictures, clips and sounds: choosing them, listing them and checking their files.

The list is the manifest, a table of `manifest.Stimulus` rows. It is made in one of two ways:

- By norms: `norms` reads the ratings, `picture_files` finds the files, and `picture_sets` deals
  them into matched sets, one for each session.
- By hand: `hand_picked` reads a folder for each condition, or a table.

`origin` remembers what a manifest was made from, and `stand_ins` makes one for a rehearsal.

Before a session, `check.manifest_for_run` loads the manifest, `selection` picks the participant's
stimuli without the `excluded_pictures`, and `check.check_plan_files` decodes each with `media`.
`assets` reads the files that the protocol's steps name, and `item_table` a questionnaire's items.
"""
