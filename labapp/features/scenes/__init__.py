"""Lays out the feature table of the film study: each scene compared with its neutral clip.

`scene_table.survey` reads the raw signals, and `scene_table.measures` returns the
`scene_measures.SceneMeasures` under a scoring. `features.table` calls both. `scene_dictionary`
defines the columns, and also the features of the clips that `features.content` measures.
"""
