"""Deciding from their names which column of an events table holds what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from labapp.controls import option
from labapp.errors import LabappError
from labapp.formats.tables.table_layout import name_key
from labapp.wording import some_of

_SHOWN = "(?:image|img|picture|pic|stimulus|stim|photo|slide|movie|video|film|clip|scene|recall)"
_STAMP = "(?:started|onsettime)"
_UNIT = "(?:s|sec|secs|seconds|ms|msec|milliseconds|samples?|index)?"
# For each field, patterns from the most to the least specific. They match the `_key` of a name.
_PATTERNS = {
    "onset": (
        f"onset{_UNIT}",
        f"{_SHOWN}(?:{_STAMP}|onset{_UNIT})",
        rf"\w*(?:{_SHOWN}|iaps|target)\w*(?:{_STAMP}|onset{_UNIT})",
        f"(?:onsettime|start|starttime|time|timestamp){_UNIT}|sample",
        rf"\w+{_STAMP}",
    ),
    "duration": (f"(?:duration|dur){_UNIT}|nsamples",),
    "baseline_onset": (rf"(?:baseline|neutral)\w*(?:{_STAMP}|onset{_UNIT})",),
    "stimulus": (
        "stimulus",
        "stim|stimid|stimulusid|iaps|iapsid|image|img|picture|pic|slide|scene|clip|movie|video",
        r"(?:stim|stimulus|image|img|picture|pic|clip|movie|video)?(?:file|filename|path)|"
        r"(?:stim|stimulus|image|picture|pic)name",
    ),
    "condition": (
        "condition|cond",
        "trialtype",
        "quadrant|emotion",
        "category",
        "event|label|type",
    ),
    "code": ("code|triggercode|eventcode", "trigger|trig|marker|value"),
    "block": ("block|blocknumber",),
    "participant": ("participant|participantid", "subject|subjectid|subj|sub"),
    "session": ("session",),
    "procedure": (r"procedure\w*", "running|phase"),
    "skipped": ("skipped",),
    "response_time": (f"(?:responsetime|reactiontime|rt){_UNIT}", r"(?:grid|rating|keyresp)\w*rt"),
}
for _axis in ("valence", "arousal"):
    _PATTERNS |= {
        f"{_axis}_norm": (f"{_axis}norm|norm{_axis}", f"{_axis}mean|{_axis[:3]}mn"),
        f"{_axis}_self": (f"{_axis}self|self{_axis}",),
        f"{_axis}_rating": (
            f"{_axis}rating|(?:rating|sam){_axis}|{_axis}sam",
            rf"\w*{_axis}\w*(?:response|resp|keys|rating|value)",
        ),
        _axis: (_axis,),  # The import asks what this is, unless it holds class names.
    }
_ALSO_OF_A_TRIAL = (
    r"\w*(?:rating|ratings|answer|keys|code|trigger|label|stopped|offsettime)|(?:rating|answer)\w+|"
    rf"(?:offset|end|cue|baselineoffset){_UNIT}|response|correct|class|target|seenbefore|"
    r"lateframes|gap|rejected|\w*this(?:n|repn|trialn|index)"
)
TIMES = ("onset", "duration", "baseline_onset", "response_time")
FIELDS = tuple(_PATTERNS)
TEXT_NAMES = ("stimulus", "stim", "iaps", "image", "picture", "slide", "scene", "clip", "condition")
HEADER_NAMES = ("onset", "onset_s", "onset_sample", "duration", "trial", "trial_type", "code")
_NOT_SHOWN = re.compile(
    r"fix|rating|resp|key|blank|iti|isi|instr|prac|mouse|slider|baseline|neutral"
)


@dataclass(frozen=True)
class ColumnSource:
    """The column that holds a field, or several columns of which each row fills one."""

    names: tuple[str, ...]
    declared_unit: str = ""


def find_columns(
    path: Path, names: Sequence[str], chosen: Mapping[str, str]
) -> dict[str, ColumnSource]:
    """Return the columns of each field that the table has. `chosen` is the user's `--column`."""
    columns = dict(_chosen_column(path, names, field, name) for field, name in chosen.items())
    # A column that is chosen for the blocks may also hold the condition or the code.
    taken = [name for field, source in columns.items() if field != "block" for name in source.names]
    for field, patterns in _PATTERNS.items():
        pool = [n for n in names if n not in taken]
        pool = [n for n in pool if field != "onset" or not _NOT_SHOWN.search(_key(n))]
        tiers = ([name for name in pool if re.fullmatch(tier, _key(name))] for tier in patterns)
        fitting = next(filter(None, tiers), [])
        if field in columns or not fitting or (field == "response_time" and len(fitting) > 1):
            continue
        if field == "onset":
            fitting = [name for name in fitting if _key(name) in ("onsets", "onset")] or fitting
        if len(fitting) > 1 and field != "procedure":
            example = f'"{field}={fitting[0]}" (or "{field}={fitting[0]},{fitting[1]}")'
            raise LabappError(
                f"In {path.name}, the {field} could be in {' or '.join(fitting[:8])}. Choose one, "
                f"or several if each row fills only one, with {option('--column', example)}."
            )
        columns[field] = ColumnSource((fitting[0],))
    return {field: source for field, source in columns.items() if source.names}


def describes_a_trial(name: str) -> bool:
    """Whether a column's name is that of a label, code, answer or time, not of a measurement."""
    patterns = (pattern for tiers in _PATTERNS.values() for pattern in tiers)
    return any(re.fullmatch(pattern, _key(name)) for pattern in (*patterns, _ALSO_OF_A_TRIAL))


def end_column(names: Sequence[str], onset_name: str) -> str | None:
    """Return the column of end times that goes with an onset's, such as image.stopped."""
    onset_key = _key(onset_name)
    endings = ("offset", "end", "stop", "stopped")
    keys = {re.sub("onset|start(ed)?", ending, onset_key) for ending in endings}
    return next((name for name in names if _key(name) in keys - {onset_key}), None)


def time_unit(name: str) -> str:
    """Return the unit that a column's name states: `s`, `ms`, `samples`, or an empty string.

    E-Prime's Object.OnsetTime and Object.RT are milliseconds.
    """
    last_word = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name.strip("()[] "))[-1].lower()
    if last_word in ("sample", "samples", "index", "nsamples"):
        return "samples"
    from_eprime = re.search(r"\.(?:(?i:onsettime|offsettime)|RT)$", name)
    if last_word in ("ms", "msec", "milliseconds") or from_eprime:
        return "ms"
    return "s" if last_word in ("s", "sec", "secs", "seconds") else ""


def has_own_clock(name: str) -> bool:
    """Whether a column is PsychoPy's or E-Prime's, whose times count from their own start."""
    return re.search(r"\.(started|onsettime)$", name, re.I) is not None


def _key(name: str) -> str:
    return re.sub(r"\W", "", name_key(name))


def _chosen_column(
    path: Path, names: Sequence[str], field: str, wanted: str
) -> tuple[str, ColumnSource]:
    """Read one `--column FIELD=NAME`. A field such as `onset_ms` also declares the unit."""
    bare, unit = field.rpartition("_")[0], time_unit(field)
    field, unit = (bare, unit) if unit and bare in TIMES else (field, "")
    if field not in FIELDS:
        raise LabappError(
            f"{option('--column')} cannot set {field!r}. It sets {', '.join(FIELDS)}."
        )
    spelt = {_key(name): name for name in reversed(names)} | {name: name for name in names}
    for parts in ([wanted], wanted.split(",")):
        columns = [spelt.get(part) or spelt.get(_key(part), "") for part in parts]
        if all(columns):
            return field, ColumnSource(tuple(columns), unit)
    if wanted.lower() != "none":
        raise LabappError(f"{path.name} has no column {wanted!r}. It has {some_of(names, 60)}.")
    return field, ColumnSource(())
