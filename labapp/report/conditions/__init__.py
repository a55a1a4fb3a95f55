"""The part of every report that says whether the conditions differ.

`sections` lays it out, from the `ConditionFindings` of `labapp.analysis.conditions`.
`condition_answer` words the cards, cautions and headline. `tables` and `trend_tables` make the
tables, and `condition_figures` draws the means and time courses.
"""
