"""What is measured in a recall session. Imports no detector, so a cached one opens fast."""

from dataclasses import dataclass

from labapp.features.session_measures import Measures, Sheet


@dataclass(frozen=True)
class RecallMeasures(Measures):
    eyes: Sheet
    """The eye channels' own features. It has none unless they were removed from the EEG."""
