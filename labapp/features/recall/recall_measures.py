"""The measures of a recall session. Imports no detector, so that cached ones open quickly."""

from dataclasses import dataclass

from labapp.features.session_measures import Measures, Sheet


@dataclass(frozen=True)
class RecallMeasures(Measures):
    eyes: Sheet
    """The eye channels' features. There are none unless eye artefacts were removed."""
