"""A small imported study of a lab's own, whose effects are planted.

The corrugator rises by 30% for `angry`, and by five times that where a shock came. The drug does
nothing. Each person has an effect of their own, and the level grows from week to week.
"""

import numpy as np
import pandas as pd

from labapp.exchange.options import ImportOptions
from labapp.study.folder import Study
from labapp.workflows.import_recording import import_recording
from labapp.workflows.people import set_fields

RATE_HZ, SPACING_S, SHOWN_S = 50, 8, 4
CONDITIONS = ("angry", "neutral", "<i>happy</i>")
PEOPLE = {f"P{n}": "drug" if n < 3 else "placebo" for n in range(1, 6)}
PROTOCOL = """
title = "Faces"
roles = ["cor"]
sessions = 2
conditions = { angry = { count = 4 }, neutral = { count = 4 }, "<i>happy</i>" = { count = 4 } }
trial = [
    { step = "picture", seconds = 4 },
    { step = "scale", name = "liking", text = "Do you like it?" },
]
"""


def recording(folder, random, order, week=1, effect=0.3):
    onsets_s = 5 + SPACING_S * np.arange(len(order))
    events = pd.DataFrame({"onset_s": onsets_s, "condition": order, "shock": 0})
    events.loc[(events["condition"] == "angry").idxmax(), "shock"] = 1
    events["liking"] = random.integers(1, 10, len(order))
    envelope = random.uniform(0.95, 1.05, (onsets_s[-1] + SPACING_S) * RATE_HZ)
    for trial in events.itertuples():
        rise = effect * (trial.condition == "angry") * (1 + 4 * trial.shock)
        shown = slice(trial.onset_s * RATE_HZ, (trial.onset_s + SHOWN_S) * RATE_HZ)
        envelope[shown] *= np.exp(rise + random.normal(0, 0.05))
    np.savez(folder / "day.npz", cor=envelope * 0.005 * (1 + week), fs=RATE_HZ)
    events.to_csv(folder / "day.csv", index=False)
    options = ImportOptions(protocol="faces", events=folder / "day.csv", units={"cor": "mV"})
    return folder / "day.npz", options


def two_groups(root):
    study, random = Study.create(root / "study"), np.random.default_rng(0)
    (study.protocols / "faces.toml").write_text(PROTOCOL, encoding="utf-8")
    for code, group in PEOPLE.items():
        effect = random.normal(0.3, 0.03)
        for week in (1, 2):
            order = np.concatenate([random.permutation(CONDITIONS) for _ in range(4)])
            path, options = recording(root, random, order, week, effect)
            import_recording(study, path, code, options)
        set_fields(study, code, {"treatment": group})
    return study
