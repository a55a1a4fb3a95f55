"""The views and dialogs that set up a study and look after its participants.

- `study_pages` opens, makes or restores a study, and `setup_page` leads through its first steps.
- `home.HomePage` is the usual view. It shows the `session_grid` of participants by sessions.
- `participant_dialogs` changes a participant or one of their sessions.
- `rig_page` (with `screen_numbers`) and `fields_page` edit rig.toml and study.toml.
- `system_check` tests the computer and a source.
"""
