"""The film study's part of a report.

`scene_report.of_sessions` returns its `Contribution`, and `scene_findings` looks up its scores.
`scene_answer` says whether the ratings can be estimated. `results` has the tables behind that, and
`scene_figures` the figures. `scene_methods` has the paragraphs for the methods text.
"""
