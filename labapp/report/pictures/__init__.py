"""The picture study's part of a report.

`picture_report.of_sessions` and `of_people` return its `Contribution`. They get the scores
through the cache in `participant_scores`, and look them up in `picture_findings`. The sections are:

* `picture_answer` with `credit`: whether valence and arousal can be predicted;
* `manipulation_checks` with `class_courses`: whether the pictures worked;
* `paper_tables` with `anova_tables`: the paper's analysis, beside its `published` values;
* `further`: live prediction, controls and limited feedback;
* `picture_methods`: paragraphs for the methods text.

`accuracy_figures` and `signal_figures` draw their figures. `chosen_pictures` is not part of a
report: it draws a selection of stimuli.
"""
