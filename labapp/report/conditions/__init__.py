"""The part of every report that says whether the conditions differ.

`sections` lays it out, from the `ConditionFindings` of `labapp.analysis.conditions`.
`condition_answer` words the cards, cautions and headline. `tables` and `weeks` make the tables,
with each test's cells from `numbers`, and `condition_figures` draws the means and time courses.
"""
