"""Manifests for rehearsals. They name no files: the pictures, clips and sounds are generated."""

from labapp.study.protocol import Protocol
from labapp.study.steps import Clip
from labapp.study.stimuli.manifest import NEUTRAL, PRACTICE, SCENE, Stimulus

STAND_IN_SCENE_S = 20.0
STAND_IN_SOUND_S = 6.0


def stand_in_manifest(protocol: Protocol) -> list[Stimulus]:
    """Return enough stand-ins for all of a protocol's sessions and its practice."""
    counts = {name: condition.count for name, condition in protocol.every_condition.items()}
    in_turn = [n for at in range(max(counts.values())) for n in counts if at < counts[n]]
    baselines = [s for s in protocol.trial_steps if isinstance(s, Clip) and s.neutral]
    items = [
        Stimulus("stand-in-neutral", NEUTRAL, duration_s=(s.seconds or (STAND_IN_SCENE_S,))[-1])
        for s in baselines[:1]
    ]
    if protocol.medium == "clip":
        return items + [
            Stimulus(f"stand-in-scene-{n:02d}", SCENE, condition=name, duration_s=STAND_IN_SCENE_S)
            for n, name in enumerate(in_turn * protocol.sessions, 1)
        ]
    if protocol.medium is None:
        return items
    items += [
        Stimulus(
            f"stand-in-{session}-{n:02d}", str(session), condition=name, duration_s=STAND_IN_SOUND_S
        )
        for session in range(1, protocol.sessions + 1)
        for n, name in enumerate(in_turn, 1)
    ]
    practice = range(1, protocol.design.practice_trials + 1)
    return items + [
        Stimulus(f"stand-in-practice-{n}", PRACTICE, duration_s=STAND_IN_SOUND_S) for n in practice
    ]
