"""`labapp simulate`: stores whole sessions of the model participant in a study."""

from datetime import timedelta
from pathlib import Path

from labapp.errors import LabappError
from labapp.progress import Progress, silent
from labapp.simulation.drives import generator
from labapp.simulation.model_participant import ModelParticipant
from labapp.simulation.simulated_session import simulate_session
from labapp.store.admission import check_admission, participant_history
from labapp.store.finished_session import write_session
from labapp.store.listing import next_session_number
from labapp.store.record import SessionRecord, now
from labapp.store.record_parts import Provenance
from labapp.study.folder import DEFAULT_PROTOCOL, Study
from labapp.study.planning import make_plan
from labapp.study.protocol import load_protocol, protocol_name
from labapp.study.script import Script
from labapp.study.stimuli.assets import load_assets
from labapp.study.stimuli.check import manifest_for_run
from labapp.study.stimuli.selection import History
from labapp.study.stimuli.stand_ins import stand_in_manifest

MAX_SESSIONS = 99
MAX_SCALE = 10


def simulate(
    study: Study,
    participant: str,
    protocol: str = DEFAULT_PROTOCOL,
    sessions: int | None = None,
    effect: float = 1.0,
    day_shift: float = 1.0,
    seed: int = 0,
    trials: int | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """Add sessions to a rehearsal participant, and return their folders.

    `sessions` defaults to as many as the protocol has. `effect` scales the responses to the
    stimuli, and `day_shift` the differences between days. The same code and seed give the same
    data.
    """
    code, name = study.participant_code(participant), protocol_name(study, protocol)
    loaded = load_protocol(study, name)
    count = loaded.sessions if sessions is None else sessions
    first = next_session_number(study, code, name)
    if count < 1 or first + count - 1 > MAX_SESSIONS:
        raise LabappError(f"A participant can have 1 to {MAX_SESSIONS} simulated sessions.")
    if not (0 <= effect <= MAX_SCALE and 0 <= day_shift <= MAX_SCALE):
        raise LabappError(f"The effect and the day shift must each be from 0 to {MAX_SCALE}.")
    numbers = range(first, first + count)
    # The model responds to a stand-in clip's content. Other stimuli bring their names and columns.
    uses_list = loaded.conditions and loaded.medium != "clip"
    manifest = manifest_for_run(study, loaded, True) if uses_list else []
    is_real_list = any(item.file for item in manifest) and numbers[-1] <= loaded.sessions
    extended = loaded.model_copy(update={"sessions": max(loaded.sessions, numbers[-1])})
    manifest = manifest if is_real_list else stand_in_manifest(extended)
    avoids_repeats = loaded.medium == "clip" or is_real_list
    seen = set(participant_history(study, code).seen) if avoids_repeats else set()
    assets = load_assets(loaded, study.protocols)
    folders = []
    for number in numbers:
        progress(f"Simulating session {number}", (number - first) / count)
        plan_seed = int(generator(code, seed, name, number).integers(2**31))
        plan = make_plan(extended, manifest, number, plan_seed, History(seen=seen), trials, assets)
        seen |= {trial.stimulus for trial in plan.trials}
        days_ago = loaded.days_between_sessions * (numbers[-1] - number)
        record = SessionRecord(
            participant=code,
            protocol_name=name,
            session=number,
            origin="simulated",
            rehearsal=True,
            source="simulated",
            started_at=now() - timedelta(days=days_ago),
            provenance=Provenance(effect=effect, day_shift=day_shift, seed=seed),
            protocol=loaded,
            plan=plan,
        )
        check_admission(study, record)
        model = ModelParticipant(loaded.roles, (code, seed), number, day_shift)
        signals, events = simulate_session(model, Script(extended, plan, number), effect)
        folders.append(write_session(study, record, signals, events).folder)
    return folders
