"""What the console offers after a session: review, analysis and export.

- `review_page.open_review` shows a session's signals for correction. `review_plot` draws them and
  handles the mouse, and `trial_decisions` rejects or restores trials.
- `analysis_dialogs` has the dialogs of the Analysis menu, except the import. `choices` is the part
  of the analysis dialog that picks factors and trials to leave out.
"""
