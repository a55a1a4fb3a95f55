"""import.toml: how a study's files were imported, so that next week's need no options."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from labapp.errors import LabappError, OptionError
from labapp.exchange.options import ImportOptions
from labapp.exchange.session_move import is_whole_session
from labapp.files import read_text, write_text
from labapp.study.folder import Study
from labapp.study.protocol import protocol_name
from labapp.study.toml_model import StrictModel, check_model, read_toml

CHOICES_FILE = "import.toml"
_INTRODUCTION = "# `labapp import` keeps its choices here, in a table for each protocol.\n"


class _KeptChoices(StrictModel):
    """Paths count from the study's folder. The other keys are those of `ImportOptions`."""

    recordings: Path
    events: Path | None = None
    session: int | None = None
    session_names: dict[str, str] = {}  # noqa: RUF012
    channels: dict[str, str] = {}  # noqa: RUF012
    units: dict[str, str] = {}  # noqa: RUF012
    rate_hz: float | None = None
    window_s: float | None = None
    trials_from: str | None = None
    only: tuple[str, ...] = ()
    conditions: dict[str, str] = {}  # noqa: RUF012
    columns: dict[str, str] = {}  # noqa: RUF012
    offset_s: float | None = None
    scale: tuple[float, float] | None = None
    norm_scale: tuple[float, float] | None = None


def kept_choices(study: Study) -> dict[str, tuple[Path, ImportOptions]]:
    """Return the pattern of recordings and the options that the study keeps for each protocol."""
    path, choices = study.root / CHOICES_FILE, {}
    for name, values in (read_toml(path) if path.exists() else {}).items():
        kept = dict(check_model(values, _KeptChoices, path))
        kept["events"] = kept["events"] and study.root / kept["events"]
        choices[name] = study.root / kept.pop("recordings"), ImportOptions(protocol=name, **kept)
    return choices


def with_kept_choices(
    study: Study, path: Path | None, given: ImportOptions
) -> tuple[Path, ImportOptions, bool]:
    """Lay the given options over those that were kept for the same kind of file.

    Returns the file or pattern to import, the options, and whether any kept choices were used.
    """
    if path and is_whole_session(path, given):
        return path, given, False
    wanted = given.protocol and protocol_name(study, given.protocol)
    fitting = [
        (pattern, kept)
        for name, (pattern, kept) in kept_choices(study).items()
        if wanted in (None, name) and (not path or path.suffix.lower() == pattern.suffix.lower())
    ]
    fitting = [choice for choice in fitting if path and choice[0] == path.resolve()] or fitting
    if len(fitting) > 1:
        names = " and ".join(str(kept.protocol) for _, kept in fitting)
        problem = f"This study keeps import choices for {names}."
        raise OptionError(problem, "protocol", "Add --protocol.")
    if not fitting:
        if path is None:
            raise LabappError(
                'Name a recording and its participant, or a pattern such as "raw/{participant}_'
                'day{session}.acq". After that, `labapp import` alone brings in new files.'
            )
        return path, given, False
    ((pattern, kept),) = fitting
    typed: dict[str, Any] = {
        key: {**getattr(kept, key), **value} if isinstance(value, dict) else value
        for key, value in vars(given).items()
        if value or value == 0
    }
    if path and path.resolve() != pattern:
        typed["session"] = given.session
    return path or pattern, replace(kept, **typed), True


def keep_choices(study: Study, protocol: str, pattern: Path, options: ImportOptions) -> None:
    """Store a protocol's pattern and options in import.toml, keeping the user's comments."""

    def portable(path: Path) -> str:
        path = path.resolve()
        is_inside = path.is_relative_to(study.root)
        return (path.relative_to(study.root) if is_inside else path).as_posix()

    files = {
        "recordings": portable(pattern),
        "events": options.events and portable(options.events),
        "session": options.session,
        "session_names": dict(options.session_names),
    }
    path = study.root / CHOICES_FILE
    document = tomlkit.parse(read_text(path) if path.exists() else _INTRODUCTION)
    values = {key: value for key, value in files.items() if value} | options.choices()
    if document.get(protocol) != values:
        document[protocol] = values
        write_text(path, tomlkit.dumps(document))
