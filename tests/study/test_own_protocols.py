"""A lab's own protocols: random valid ones do what they declare, and others are refused."""

import random
import re
from collections import Counter
from itertools import groupby

import numpy as np
import pytest
import tomlkit
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from labapp import load_session
from labapp.analysis.chance import LimitedOrder, with_permutations
from labapp.errors import LabappError
from labapp.simulation.simulated_events import simulate_events
from labapp.store.finished_session import write_session
from labapp.study.folder import Study
from labapp.study.order import draw_order, is_possible
from labapp.study.protocol import load_protocol
from testbed.standins.display import NotedSpeaker, VirtualRun, own_briefing

ITEMS = "item,text,points,score,reversed\na,A?,5,sum,no\nb,B?,5,sum,yes\n"
spans = st.sampled_from([0.5, 1, [0.5, 1.5]])


@st.composite
def protocols(draw):
    block = draw(st.integers(1, 2))
    counts = {f"c{n}": block * draw(st.integers(1, 3)) for n in range(draw(st.integers(1, 4)))}
    design = {"block_size": block, "practice_trials": draw(st.integers(0, 1))}
    design["break_every_trials"] = draw(st.sampled_from([0, 3]))
    if longest := draw(st.sampled_from([None, 1, 2])):
        assume(is_possible([count // block for count in counts.values()], longest))
        design["max_run"] = longest * block

    def step(number, kinds):
        kind = draw(st.sampled_from(kinds))
        settings = {
            "scale": {"text": "How?", "points": draw(st.sampled_from([2, 9, 21]))},
            "choice": {"labels": ["yes", "no"]},
            "text": {"text": "Session {session}"},
            "sound": {"file": "white-noise"},
            "questionnaire": {"file": "items.csv"},
        }.get(kind, {"seconds": draw(spans)})
        return {"step": kind, "name": f"s{number}", **settings}

    anywhere = ["fixation", "blank", "text", "scale", "choice", "sound"]
    trial = [step(n, anywhere) for n in range(draw(st.integers(0, 3)))]
    for each in trial:
        each |= draw(st.sampled_from([{}, {}, {"conditions": ["c0"]}, {"sessions": ["last"]}]))
    stimulus = {"step": draw(st.sampled_from(["picture", "sound"])), "seconds": draw(spans)}
    share = draw(st.sampled_from([0.25, 0.5, 1]))
    probe = {"name": "probe", "at_s": draw(st.sampled_from([0, [0.2, 0.4]])), "share": share}
    stimulus["sounds"] = [probe | draw(st.sampled_from([{}, {"conditions": ["c0"]}]))]
    trial.insert(draw(st.integers(0, len(trial))), stimulus)
    trial += [{"step": "blank", "seconds": draw(spans)}] * draw(st.booleans())
    outside = [*anywhere, "rest", "questionnaire"]
    return {
        "title": "Random",
        "roles": ["sc"],
        "sessions": 2,
        "design": design,
        "conditions": {name: {"count": count} for name, count in counts.items()},
        "trial": trial,
        "before": [step(n, outside) for n in range(10, draw(st.integers(10, 12)))],
        "after": [step(n, outside) for n in range(20, draw(st.integers(20, 22)))],
    }


ENDS_IN_A_FIXATION = {
    "title": "A step after the last one that stores data",
    "roles": ["sc"],
    "design": {},
    "conditions": {"c0": {"count": 2}},
    "trial": [{"step": "picture", "seconds": 1}, {"step": "fixation", "name": "s0", "seconds": 1}],
    "before": [],
    "after": [],
}


@settings(max_examples=25)
@example(declared=ENDS_IN_A_FIXATION, seed=0, session=1, is_shown=True)
@given(protocols(), st.integers(0, 999), st.integers(1, 2), st.booleans())
def test_a_session_holds_what_its_protocol_declares(
    qapp, tmp_path_factory, declared, seed, session, is_shown
):
    study = Study.create(tmp_path_factory.mktemp("random"))
    (study.protocols / "items.csv").write_text(ITEMS)
    briefing = own_briefing(study, "mine", tomlkit.dumps(declared), session=session, seed=seed)
    if is_shown:
        run = VirtualRun(briefing, rate_hz=30)
        run.speaker = NotedSpeaker(run)
        events = run.run().events
    else:
        events = simulate_events(briefing.script(), 1)[0]
    stored = load_session(write_session(study, briefing.record, {}, events).folder)
    trials, counts = stored.trials, {n: c["count"] for n, c in declared["conditions"].items()}
    assert stored.record.protocol == briefing.record.protocol
    assert Counter(trials["condition"]) == counts and trials["flag"].isna().all()
    runs = [len(list(run)) for _, run in groupby(trials["condition"])]
    assert max(runs) <= declared["design"].get("max_run", 99)
    assert (trials.groupby("block")["condition"].nunique() == 1).all()

    for step in declared["trial"]:
        applies = trials["condition"].isin(step.get("conditions", counts))
        applies &= session == 2 or "sessions" not in step
        if "name" in step:
            assert trials[f"{step['name']}_s"].notna().equals(applies)
        if step["step"] in ("scale", "choice"):
            assert trials[step["name"]].notna().equals(applies)
        for sound in step.get("sounds", ()):
            heard = trials["probe_s"].notna().groupby(trials["condition"]).sum()
            wanted = {
                n: int(sound["share"] * counts[n] + 0.5) for n in sound.get("conditions", counts)
            }
            assert heard.to_dict() == dict.fromkeys(counts, 0) | wanted
            for column, span in (
                ((trials["probe_s"] - trials["onset_s"]).dropna(), sound["at_s"]),
                (trials["duration_s"], step["seconds"]),
            ):
                assert column.between(np.min(span) - 0.04, np.max(span) + 0.04).all()
    for step in (*declared["before"], *declared["after"]):
        assert {step["name"], f"{step['name']}_end"} & set(stored.events["event"])
        if step["step"] == "questionnaire":
            a, b, total = (stored.record.answers[f"{step['name']}_{x}"] for x in ("a", "b", "sum"))
            assert total == a + 6 - b


BASE = """
title = "Mine"
roles = ["sc"]
[design]
max_run = 2
[conditions.food]
count = 6
[conditions.tool]
count = 6
[[trial]]
step = "picture"
seconds = 6
sounds = [{ name = "probe", at_s = 3 }]
[[trial]]
step = "scale"
name = "craving"
text = "How much?"
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("count = 6\n[cond", "count = 15\n[cond", "design.max_run: cannot be kept"),
        ("max_run = 2", "max_run = 2\nblock_size = 3", "design.max_run: cannot be less"),
        ("max_run = 2", "block_size = 4", "design.block_size: must divide the 6 trials of food"),
        ("at_s = 3", "at_s = [3, 7]", "trial[1].sounds[1].at_s: must be before"),
        ("at_s = 3", 'conditions = ["fod"]', "trial[1].sounds[1].conditions: has fod"),
        ("at_s = 3", "share = 75", "trial[1].sounds[1].share"),
        ("seconds = 6", "seconds = [7, 6]", "trial[1].seconds: should be from 0"),
        ("seconds = 6", "", "trial[1].seconds: is missing"),
        ("seconds = 6", "secnds = 6", "trial[1].secnds: is not a known key; did you mean seconds"),
        (
            "seconds = 6",
            'seconds = 6\nconditions = "food"',
            "trial: a trial of tool has no stimulus",
        ),
        ('"picture"', '"photo"', "trial[1].step: should be one of fixation"),
        ('"picture"', '"rest"', "trial[1].step: a rest belongs before or after"),
        ('"craving"', '"probe"', "trial[2].name: probe is in use"),
        ('"craving"', '"trial"', "trial[2].name: trial is in use"),
        ('"craving"', '"craving"\nsessions = 3', "trial[2].sessions: has 3"),
        ('"craving"', '"craving"\npoints = 2\nkeys = ["f", "esc"]', "trial[2].keys: escape is"),
        ("How much?", "For {pictur_s} s", "trial[2].text: names {pictur_s}"),
        ("[conditions.tool]", '[conditions."x[0] "]', "conditions.x[0] : should have a name"),
        ("[conditions.tool]", "[conditions.FOOD]", "conditions.food: has a name that is in use"),
    ],
)
def test_an_impossible_design_is_refused_with_its_key(study, old, new, message):
    (study.protocols / "mine.toml").write_text(BASE.replace(old, new, 1))
    with pytest.raises(LabappError, match=re.escape(message)):
        load_protocol(study, "mine")


def test_a_run_limit_ties_no_condition_to_a_time():
    conditions, draw = ["often"] * 20 + ["seldom"] * 10, random.Random(1)
    is_seldom = np.array([draw_order(conditions, 3, draw) for _ in range(2000)]) >= 20
    assert is_seldom[:, :15].mean() == pytest.approx(is_seldom[:, 15:].mean(), abs=0.01)


def test_permutations_keep_the_longest_run_and_the_counts():
    conditions = ["a", "b", "c"] * 8
    labels, numbers = np.array([0, 1, -1] * 8), np.arange(1, 25)
    blocks, limits = [slice(n, n + 1) for n in range(24)], {0: LimitedOrder(conditions, 1, 2)}
    drawn = with_permutations(labels, [slice(0, 24)], blocks, 199, numbers, limits)
    assert max(len(list(run)) for row in drawn for _, run in groupby(row)) == 2
    assert (np.sort(drawn) == np.sort(labels)).all() and len(np.unique(drawn, axis=0)) == 200
