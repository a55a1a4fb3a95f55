"""What a reader should know of several sessions together: rescoring, and who never responds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from labapp.features.session_measures import Measures
from labapp.study.scoring import Scoring
from labapp.wording import counted, listed

MIN_CHANCES = 5
_WORDS = {"sc": ("skin response", "usable trial"), "orbicularis": ("blink", "usable probe")}


def scoring_notes(sessions: Sequence[tuple[str, Measures]]) -> Iterator[str]:
    """Takes each session's measures after its participant's code."""
    if sessions:
        yield from _rescored([each.stored_scoring for _, each in sessions], sessions[0][1].scoring)
    for code, kind, chances in non_responders(sessions):
        yield f"{code} is a non-responder, with no {kind} in {chances}."


class NonResponder(NamedTuple):
    code: str
    kind: str
    chances: str


def non_responders(sessions: Sequence[tuple[str, Measures]]) -> Iterator[NonResponder]:
    responses, chances = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for code, measures in sessions:
        for role, (own_responses, own_chances) in measures.responses.items():
            responses[code, role] += own_responses
            chances[code, role] += own_chances
    for (code, role), count in chances.items():
        if count >= MIN_CHANCES and not responses[code, role]:
            response, chance = _WORDS[role]
            yield NonResponder(code, response, counted(count, chance))


def _rescored(stored: Sequence[Scoring], used: Scoring) -> Iterator[str]:
    """A sentence for each key in which `used` differs from what the sessions have stored."""
    for key, value in used:
        earlier = Counter(getattr(each, key) for each in stored if getattr(each, key) != value)
        if earlier:
            before = (f"{_typed(x)} in {counted(n, 'session')}" for x, n in earlier.items())
            yield (
                f"Rescored: {key} is now {_typed(value)}. When the data were collected or "
                f"imported, it was {listed(list(before))}."
            )


def _typed(value: object) -> str:
    """As a protocol file has it."""
    if isinstance(value, tuple) and value:
        return f"[{', '.join(map(_typed, value))}]"
    return f"{value:g}" if isinstance(value, float) else str(value or "empty")
