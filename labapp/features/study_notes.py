"""Writes the notes that concern several sessions: changed scoring, and people who never respond."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from labapp.features.session_measures import Measures
from labapp.study.scoring import Scoring
from labapp.wording import counted, listed

MIN_CHANCES = 5
_WORDS = {"sc": ("skin response", "usable trial"), "orbicularis": ("blink", "usable probe")}


class NonResponder(NamedTuple):
    """A participant with no response of one `kind`. `chances` is like "6 usable trials"."""

    code: str
    kind: str
    chances: str


def scoring_notes(sessions: Sequence[tuple[str, Measures]]) -> Iterator[str]:
    """Yield notes on rescoring and non-responders, from pairs of participant code and measures."""
    if sessions:
        stored = [measures.stored_scoring for _, measures in sessions]
        yield from _rescored(stored, sessions[0][1].scoring)
    for code, kind, chances in non_responders(sessions):
        yield f"{code} is a non-responder, with no {kind} in {chances}."


def non_responders(sessions: Sequence[tuple[str, Measures]]) -> Iterator[NonResponder]:
    responses, chances = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for code, measures in sessions:
        for role, counts in measures.responses.items():
            responses[code, role] += counts.responses
            chances[code, role] += counts.scored
    for (code, role), count in chances.items():
        if count >= MIN_CHANCES and not responses[code, role]:
            response, chance = _WORDS[role]
            yield NonResponder(code, response, counted(count, chance))


def _rescored(stored: Sequence[Scoring], used: Scoring) -> Iterator[str]:
    """Yield a sentence for each key in which `used` differs from the sessions' stored scoring."""
    for key, value in used:
        earlier = Counter(getattr(old, key) for old in stored if getattr(old, key) != value)
        if earlier:
            before = (
                f"{_typed(old)} in {counted(count, 'session')}" for old, count in earlier.items()
            )
            yield (
                f"Rescored: {key} is now {_typed(value)}. When the data were collected or "
                f"imported, it was {listed(before)}."
            )


def _typed(value: object) -> str:
    """Write a value as it is typed in a protocol file."""
    if isinstance(value, tuple) and value:
        return f"[{', '.join(map(_typed, value))}]"
    return f"{value:g}" if isinstance(value, float) else str(value or "empty")
