"""Copying one study into another copy of it. Both a backup and a restore do this.

`merge_study.merge_study` is the entry point. For each session, `places` finds its copy in the
target or a free folder, and `merge_session` joins the two copies. `merge_files` copies all other
files.

A merge destroys nothing: where two versions cannot be joined, both are kept, and the
`report.MergeReport` names them.
"""
