"""The film study's scores, as the report's sections look them up and word them."""

from collections.abc import Sequence
from typing import Any

from labapp.analysis.scenes.rating_errors import DISTANCE, Validation, score_table
from labapp.analysis.scenes.viewers import SOURCES, Audience
from labapp.analysis.scores import GROUP

SOURCE_TITLES = {"physiology": "Physiology", "content": "Content", "fusion": "Fusion"}


class SceneFindings:
    """The film study's scores. `who` lists the participants with a model, and then any group."""

    def __init__(self, audience: Audience, validations: Sequence[Validation]) -> None:
        self.audience, self.validations = audience, validations
        self.scores = score_table(validations)
        self.who = list(self.scores["participant"].unique())
        self.is_group = GROUP in self.who
        self.sources = [name for name in SOURCES if name in set(self.scores["source"])]
        self._rows = {(x.participant, x.source, x.measure): x for x in self.scores.itertuples()}

    def of(self, source: str, measure: str = DISTANCE, who: str = "") -> Any:
        """Return a row of the scores, or None. By default, the group's or the only viewer's."""
        return self._rows.get((who or self.who[-1], source, measure))

    def of_source(self, source: str) -> list[Validation]:
        return [validation for validation in self.validations if validation.source == source]
