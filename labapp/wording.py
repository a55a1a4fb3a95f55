"""Wording counts and lists for messages and reports, and comparing names."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

_MOST_SAID_APART = 2  # sessions whose similar notes are still listed one by one


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 trial" and "1,200 trials"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[object]) -> str:
    """Join names as in "a, b and c"."""
    *others, last = [*map(str, names)] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def some_of(names: Iterable[object], limit: int = 5) -> str:
    """List the first few names, and say how many more there are."""
    texts = [*map(str, names)]
    more = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + more


def folded(name: str) -> str:
    """Return the form in which names are compared, whatever their case or Unicode spelling.

    An ü can be one character, or a u and an accent, which is how macOS names files. A space
    that was copied from a web page may be a no-break space.
    """
    return unicodedata.normalize("NFKC", name).casefold()


def nearest_name(typed: str, names: Iterable[str], least_likeness: float = 0) -> str | None:
    """Return the name most like `typed` in any letter case. Likeness runs from 0 to 1."""
    by_folded = {name.casefold(): name for name in names}
    close = get_close_matches(typed.casefold(), by_folded, 1, least_likeness)
    return by_folded[close[0]] if close else None


def natural_order(code: str) -> tuple[list[object], str]:
    """Return a sort key by which P10 comes after P9."""
    parts = re.split(r"([0-9]+)", code)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], code


def said_once(notes: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Merge similar notes of several sessions into one sentence that counts them.

    `notes` are pairs of a session's name and a sentence. Sentences are similar if they differ only
    in their numbers and file names.
    """
    alike: dict[tuple[str, ...], list[tuple[str, str]]] = {}
    for name, note in notes:
        words = re.sub(r"\S*(\d|\w\.\w)\S*|\b(s|and|more)\b|s\b", "", note)
        alike.setdefault(tuple(re.findall(r"\w+", words)), []).append((name, note))
    for group in alike.values():
        names, (first, note) = list(dict(group)), group[0]
        if len(names) > 1 and all(other == note for _, other in group):
            yield f"{counted(len(names), 'session')} ({some_of(names, 3)}): {note}"
        elif len(names) > _MOST_SAID_APART:
            yield f"{counted(len(names), 'session')} have a note like this one of {first}: {note}"
        else:
            yield from (f"{name}: {note}" for name, note in group)
