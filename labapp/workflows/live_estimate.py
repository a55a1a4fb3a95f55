"""The result of live prediction. Imports no classifier, so that the console stays quick."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """One trial's predicted `label` for a `target`, and the `probability` of that label.

    `weights` has each earlier session's share in the vote of the Winnow ensemble.
    """

    target: str
    label: str
    probability: float
    winnow_label: str | None
    weights: dict[str, float]
    is_trained: bool
    """False in a first session, where only the known directions of the responses are used."""
