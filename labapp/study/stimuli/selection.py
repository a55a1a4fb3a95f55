"""Choosing what one participant is shown in one session."""

import math
import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from labapp.controls import command
from labapp.errors import LabappError
from labapp.study.protocol import Protocol
from labapp.study.stimuli.excluded_pictures import is_excluded
from labapp.study.stimuli.manifest import ANY, NEUTRAL, PRACTICE, SCENE, SPARE, Stimulus

_PLAIN_PRACTICE_S = 5.0  # the length of a stand-in, where nothing is listed for practice


@dataclass(frozen=True)
class History:
    """What a participant must not see, and what they have seen already.

    `seen_in_voided` may be shown again, and is then marked. The participant's first session had set
    1 + `set_shift`.
    """

    exclusions: Collection[str] = ()
    seen: Collection[str] = ()
    seen_in_voided: Collection[str] = ()
    set_shift: int | None = None


class Selection:
    """The stimuli that one participant may be shown in one session."""

    def __init__(
        self, protocol: Protocol, manifest: Sequence[Stimulus], session: int, history: History
    ) -> None:
        self._protocol, self._session, self._history = protocol, session, history
        exclusions = [*protocol.exclude, *history.exclusions]
        self._manifest = manifest
        self._excluded = {item.stimulus for item in manifest if is_excluded(item, exclusions)}
        self._neutral = self._allowed(NEUTRAL) if protocol.has_neutral_clips else []
        if protocol.has_neutral_clips and not self._neutral:
            raise LabappError(
                "This session needs a neutral clip, and the manifest has none that may be shown. "
                f"Add one, and list the clips again with {command('stimuli', 'clips')}."
            )

    def stimuli(self, condition: str, count: int, draw: random.Random) -> list[Stimulus]:
        """Draw `count` stimuli of a condition, in random order."""
        if not self._protocol.stimulus_step(condition, self._session).step.medium:
            return [Stimulus(condition, "", condition=condition)] * count
        listed = [item for item in self._manifest if item.condition == condition]
        listed = [item for item in listed if item.set not in (PRACTICE, NEUTRAL)]
        if self._protocol.design.repeat_stimuli:
            return self._repeated(listed, condition, count, draw)
        # Stand-in pictures have the same names in every protocol, so they never count as seen.
        stand_ins = {item.stimulus for item in listed if item.set.isdecimal() and not item.file}
        barred = self._excluded | (set(self._history.seen) - stand_ins)
        if any(item.set.isdecimal() for item in listed):
            available = self._todays_set(listed, barred, condition)
        else:
            available = [item for item in listed if item.stimulus not in barred]
            # A shortfall should show before the first session, and not before the last.
            serves_all = any(item.set == ANY for item in listed)
            later = self._protocol.sessions - self._session if serves_all else 0
            if len(available) < count * (1 + later):
                raise LabappError(
                    f"The sessions to come need {count * (1 + later)} {condition or SCENE} stimuli "
                    f"that are neither excluded nor seen before, and the manifest has "
                    f"{len(available)}. Add some with {command('stimuli')}, or lower the count."
                )
        if len(available) < count:
            raise LabappError(
                f"This session's set has {len(available)} {condition} stimuli, and the protocol "
                f"needs {count}. Build the manifest again with {command('stimuli')}."
            )
        return draw.sample(available, count)

    def baseline(self, number: int) -> dict[str, str]:
        """Return a trial's fields for its neutral clip. The clips take turns."""
        if not self._neutral:
            return {}
        clip = self._neutral[number % len(self._neutral)]
        return {
            "baseline_stimulus": clip.stimulus,
            "baseline_file": clip.file,
            "baseline_checksum": clip.checksum,
        }

    def practice(self) -> list[Stimulus]:
        """Return the practice stimuli, unseen ones first. They may repeat, as none is analysed."""
        protocol, count = self._protocol, self._protocol.design.practice_trials
        if not protocol.medium:
            cues = [Stimulus(name, "", condition=name) for name in protocol.every_condition]
            return (cues * count)[:count]
        listed = self._allowed(PRACTICE)
        listed.sort(key=lambda item: item.stimulus in self._history.seen)
        plain = Stimulus("practice", PRACTICE, duration_s=_PLAIN_PRACTICE_S)
        return ((listed or self._neutral[:1] or [plain]) * count)[:count]

    def _allowed(self, in_set: str) -> list[Stimulus]:
        return [i for i in self._manifest if i.set == in_set and i.stimulus not in self._excluded]

    def _repeated(
        self, listed: list[Stimulus], condition: str, count: int, draw: random.Random
    ) -> list[Stimulus]:
        """Draw with repeats, so that each stimulus comes about equally often."""
        allowed = [item for item in listed if item.stimulus not in self._excluded]
        if not allowed:
            raise LabappError(f"There is no {condition} stimulus that may be shown. Add one.")
        rounds, rest = divmod(count, len(allowed))
        return draw.sample(allowed * rounds + draw.sample(allowed, rest), count)

    def _todays_set(
        self, listed: list[Stimulus], barred: set[str], condition: str
    ) -> list[Stimulus]:
        """Return this session's set, with the nearest spare in place of each barred stimulus.

        The spares must suffice for the later sessions too.
        """
        sessions, shift = self._protocol.sessions, self._history.set_shift or 0
        sets = [(n - 1 + shift) % sessions + 1 for n in range(self._session, sessions + 1)]
        to_come = [item for item in listed if item.set.isdecimal() and int(item.set) in sets]
        spares = [item for item in listed if item.set == SPARE and item.stimulus not in barred]
        if (needed := sum(item.stimulus in barred for item in to_come)) > len(spares):
            raise LabappError(
                f"{needed} {condition} pictures of the sessions to come are excluded or were seen "
                f"before, and only {len(spares)} spare ones can take their place. Narrow the "
                "exclusions, or use a protocol with fewer sessions or fewer pictures in each, and "
                "build its manifest."
            )
        todays = [item for item in to_come if int(item.set) == sets[0]]
        return [take_nearest(spares, item) if item.stimulus in barred else item for item in todays]


def take_nearest(spares: list[Stimulus], item: Stimulus) -> Stimulus:
    """Remove and return the spare of `item`'s condition whose norms are nearest, or the first."""
    nearest = min(
        (spare for spare in spares if spare.condition == item.condition),
        key=lambda s: math.dist((s.valence, s.arousal), (item.valence, item.arousal)),
    )
    spares.remove(nearest)
    return nearest
