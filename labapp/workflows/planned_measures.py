"""Finding the measures in a planned analysis that the study's data could never have."""

import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from labapp.errors import LabappError
from labapp.features.registry import measures_of
from labapp.roles import FEATURE_PREFIXES, TITLES
from labapp.store.cache import cached_for_session
from labapp.store.listing import list_sessions
from labapp.store.record import read_record
from labapp.study.folder import Study
from labapp.study.participant_fields import load_fields
from labapp.study.participants import fields_of
from labapp.study.protocol import Protocol
from labapp.study.rig import load_rig
from labapp.study.shapes import KeyPath
from labapp.study.steps.choice import Choice
from labapp.study.steps.questionnaire import Questionnaire
from labapp.study.steps.sound import SoundStep
from labapp.study.stimuli.assets import load_assets
from labapp.study.toml_model import Mistake
from labapp.wording import nearest_name
from labapp.workflows.protocol_editing import Draft
from labapp.workflows.protocol_preview import stimuli_for

_PERIOD_KINDS = ("block", "film", "period")
_SHARES = ("valence_self-positive", "arousal_self-high")
_OF_EVERY_TRIAL = (
    *("onset_s", "duration_s", "response_time_s", "skipped", "seen_before", "late_frames"),
    *("code", "gap", "dropped_frames", "sound_played"),
)
_MISSPELT_LIKENESS = 0.8  # as difflib measures it, from 0 to 1


def unknown_measures(study: Study, draft: Draft) -> list[Mistake]:
    """Return a mistake for each planned measure that the analysis would not find.

    A name that the draft's file already has is refused only if it is nearly a real one, because
    it may be a column of a table that is yet to be imported.
    """
    protocol = draft.protocol(study)
    known: set[str] = set()
    unknown = list(_planned(protocol))
    for names in _names_by_source(study, draft, protocol) if unknown else ():
        known.update(names)
        folded = {name.casefold() for name in known}
        if not (unknown := [pair for pair in unknown if pair[1].strip().casefold() not in folded]):
            break
    stored = _texts_in(tomllib.loads(draft.text).get("analysis"))
    mistakes = []
    for path, typed in unknown:
        if typed not in stored or nearest_name(typed.strip(), known, _MISSPELT_LIKENESS):
            mistakes.append(Mistake(path, _problem(typed, known, protocol)))
    return mistakes


def _planned(protocol: Protocol) -> Iterator[tuple[KeyPath, str]]:
    """Yield each measure that the plan names, with the key of its list."""
    yield from ((("analysis", "primary"), name) for name in protocol.analysis.primary)
    for at, contrast in enumerate(protocol.analysis.contrasts):
        yield from ((("analysis", "contrasts", at, "measures"), name) for name in contrast.measures)


def _texts_in(value: object) -> set[str]:
    if isinstance(value, dict):
        value = list(value.values())
    return set().union(*map(_texts_in, value)) if isinstance(value, list) else {str(value)}


def _problem(typed: str, known: set[str], protocol: Protocol) -> str:
    for role in FEATURE_PREFIXES:
        if nearest_name(typed.strip(), _of_signals([role], protocol), least_likeness=1):
            return f"“{typed}” needs the signal {TITLES[role]}. Tick it under Study"
    nearest = nearest_name(typed.strip(), known)
    return (
        f"“{typed:.60}” is not a measure of this study. The nearest is "
        f"“{nearest}”. A column of your own table can be named once the table is "
        "chosen or imported"
    )


def _names_by_source(study: Study, draft: Draft, protocol: Protocol) -> Iterator[Iterable[str]]:
    """Yield the names that each source gives the analysis, with the slowest to read last.

    A source that cannot be read adds none. Its own mistakes are reported where it is used.
    """
    roles = set[str](protocol.roles)
    with suppress(LabappError):  # A session records all of the rig's channels.
        sources = (s for setup in load_rig(study.rig_file).setups.values() for s in setup.sources)
        roles.update(channel.role for source in sources for channel in source.channels)
    yield [*_of_signals(roles, protocol), *_of_steps(protocol), *_OF_EVERY_TRIAL]
    with suppress(LabappError):
        items = load_assets(protocol, study.protocols).items
        for _, name, step in protocol.session_steps:
            for item in items[step.file] if isinstance(step, Questionnaire) else ():
                yield [f"{name}_{part}" for part in (item.item, *item.scores)]
    manifest = stimuli_for(study, protocol, draft.stimuli_from).manifest
    yield {column for stimulus in manifest for column in stimulus.columns}
    with suppress(LabappError):
        fields = load_fields(study.fields_file)
        yield [*fields.participant, *fields.daily]
        people = fields_of(study, study.participant_codes()).values()
        yield {name for person in people for name in person}
    formats_read = set()
    for entry in list_sessions(study, protocol=draft.name):
        with suppress(LabappError):
            record = read_record(entry.folder)
            recorded = record.timing.signals or FEATURE_PREFIXES  # unknown until it is read back
            yield [*_of_signals(recorded, record.protocol), *_of_steps(record.protocol)]
            yield [*record.provenance.log_columns, *record.covariates, *record.answers]
            yield {column for trial in record.plan.trials for column in trial.columns}
            # An import's marks can add columns that no record lists. Raw files are slow to read.
            if record.origin == "imported" and record.provenance.format not in formats_read:
                columns = cached_for_session(
                    entry.folder, "columns", partial(_columns, entry.folder)
                )
                formats_read.add(record.provenance.format)
                yield [*columns, *_SHARES, "valence_rating", "arousal_rating"]


def _columns(folder: Path) -> list[str]:
    from labapp.store.session import load_session

    return list(load_session(folder).trials)


def _of_signals(roles: Iterable[str], protocol: Protocol) -> Iterator[str]:
    """Name these signals' measures of trials, of periods and of the protocol's startle probes."""
    steps = [named for name in protocol.every_condition for named in protocol.steps_of(name)]
    sounds = {sound.name for named in steps for sound in named.step.sounds}
    sounds.update(named.name for named in steps if isinstance(named.step, SoundStep))
    sounds.update(protocol.scoring.startle_probes)
    for role in filter(FEATURE_PREFIXES.__contains__, roles):
        yield from (measure.column(role) for measure in measures_of(role, "standard"))
        for measure in measures_of(role, "period"):
            yield from (f"{kind}-{measure.column(role)}" for kind in _PERIOD_KINDS)
        for measure in measures_of(role, "probe"):
            yield from (f"{FEATURE_PREFIXES[role]}-{sound}-{measure.name}" for sound in sounds)


def _of_steps(protocol: Protocol) -> Iterator[str]:
    """Name the steps' answers and times. A choice of two labels is the share of its first."""
    yield from protocol.trial_columns
    if "valence_self" in protocol.trial_columns:
        yield from _SHARES
    for step in protocol.trial_steps:
        if isinstance(step, Choice):
            labels = step.labels or step.keys
            yield from (f"{step.name}-{x}" for x in labels[: 1 if len(labels) == 2 else None])
    for _, name, step in protocol.session_steps:
        yield from step.columns(name)
