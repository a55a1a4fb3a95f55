"""Study ▸ Stimuli: choosing pictures, clips or sounds, and looking through them.

`sheet_page.open_stimuli` is the entry point. If the protocol has no stimuli yet, it opens the
`stimuli_dialog`, which chooses them. Otherwise it shows the sheet, where each stimulus is one of
the `tiles` and can be left out.
"""
