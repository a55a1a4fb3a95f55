"""Lays out the feature table of the picture study, and of any protocol that is a lab's own.

`picture_table.survey` reads the raw signals, and computes the toolbox's features from them.
`picture_table.measures` adds the standard measures under a scoring. `features.table` calls both.
The columns are defined in `features.picture_dictionary`.
"""
