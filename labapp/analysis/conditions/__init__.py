"""Do the conditions differ? Statistics for the trials and periods of any protocol.

The two entry points are called in turn:

1. `trial_table.trial_table` joins every session's trials, answers and measures in one table, and
   marks the trials that are left out. `variables` describes its measures.
2. `condition_analysis.analyse_conditions` chooses the `factors`, wraps the table as `observations`,
   runs the `planned` tests, and calls `compare` for the exploratory ones.

The tests are in `contrasts` (t-tests), `condition_anova` with `effects` and `mixed_model` (analyses
of variance), and `across_sessions` (trends and reliability). `condition_courses` averages the time
courses, and `named_columns` finds the columns and rows that a user names.
"""
