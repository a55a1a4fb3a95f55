"""The chosen pictures in the valence-arousal plane."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from labapp.files import atomic_file
from labapp.report.drawing import GREY, drawing
from labapp.study.protocol import Quadrants
from labapp.study.stimuli.manifest import Stimulus

_MARKERS = "os^DvP"


def draw_selection(
    rated: Sequence[Stimulus], manifest: Sequence[Stimulus], limits: Quadrants, path: Path
) -> None:
    sets = sorted({picture.set for picture in manifest if picture.set.isdecimal()}, key=int)
    chosen = {picture.stimulus for picture in manifest if picture.set in sets}
    with drawing(height_in=5.6, width_in=7.6) as drawn:
        axes = drawn.subplots()

        def scatter(pictures: list[Stimulus], **style: Any) -> None:
            valences = [picture.valence for picture in pictures]
            axes.scatter(valences, [picture.arousal for picture in pictures], linewidths=0, **style)

        others = [picture for picture in rated if picture.stimulus not in chosen]
        scatter(others, s=9, c="#cfd4da", label="Not chosen")
        for at, name in enumerate(sets):
            of_set = [picture for picture in manifest if picture.set == name]
            scatter(of_set, s=20, marker=_MARKERS[at % len(_MARKERS)], label=f"Set {name}")
        for valence in (limits.negative_below, limits.positive_above):
            axes.axvline(valence, color=GREY, linewidth=0.8, linestyle="--")
        axes.axhline(limits.arousal_split, color=GREY, linewidth=0.8, linestyle="--")
        axes.set(xlim=(1, 9), ylim=(1, 9), title=f"{len(chosen)} pictures in {len(sets)} sets")
        axes.set(xlabel="Valence (1 unpleasant, 9 pleasant)", ylabel="Arousal (1 calm, 9 excited)")
        drawn.legend(loc="outside right upper")
        with atomic_file(path) as draft:
            drawn.savefig(draft, dpi=130)
