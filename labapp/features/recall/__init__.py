"""Lays out the feature table of the emotion-recall study.

`recall_table.survey` reads the raw signals, and `recall_table.measures` returns the
`recall_measures.RecallMeasures` under a scoring. `features.table` calls both. The EEG's columns
come from `eeg_features`, and `eye_measures` describes the eye channels as a control.
"""
