"""Sentences on permutation tests, which the published studies' methods share."""

from labapp.analysis.chance import MORE_PERMUTATIONS

FINER = (
    f"Where a leading result had p ≤ 0.01, {MORE_PERMUTATIONS} further permutations were added; "
    "stopping early otherwise keeps the test exact."
)
INTERVALS = (
    "A participant's accuracy has a 95% Clopper–Pearson interval, widened for trials that come in "
    "blocks (Korn and Graubard) and to the spread of the permuted scores; a group's has a t "
    "interval across participants."
)
P_VALUES = (
    "One-sided p-values are (b + 1) / (n + 1), where b of the n permutations scored at least as "
    "well."
)
GROUP_TEST = " The group's mean was tested against the mean of its participants' permuted scores."
