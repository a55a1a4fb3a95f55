"""The pieces that every view and dialog is built from.

- `shell.Shell` is the window as a view sees it: the open study, the workers and `show_page`.
- `view.View` and `dialogs.Dialog` are the base classes. `task_dialogs` run a task with a progress
  bar, and `result_page` shows a finished one.
- `widgets` has labels, buttons and layouts. `form_fields`, `answers`, `collapsible` and
  `protocol_choice` have larger pieces of forms, and `menus` has the menu bar.
- `theme` and `icon` give the look, and `time_words` writes dates and times.
- `settings` remembers recent studies, and `other_programs` opens files and the manual.
"""
