"""The dialog that imports other programs' recordings: `import_dialog.ImportDialog`.

`lists` has its drop-downs for channels, columns and conditions, and `signal_preview` draws the
selected file. After each change, the dialog asks a worker for a new preview, through
`import_tasks`. Its captions come from `labapp.controls.FIELD_NAMES`, so that messages match them.
"""
