"""Making a protocol from a template or a copy, changing it, and saving it."""

import copy
import filecmp
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from labapp.errors import LabappError
from labapp.files import copy_verified, read_text, write_text
from labapp.store.listing import SessionEntry, list_sessions
from labapp.study.folder import BUILT_IN_PROTOCOLS, Study, checked_name
from labapp.study.protocol import Protocol, load_protocol, parse_protocol, protocol_name
from labapp.study.shapes import Shape, settings_of
from labapp.study.steps.step import WHITE_NOISE
from labapp.study.stimuli.assets import load_assets
from labapp.study.stimuli.excluded_pictures import study_exclusions
from labapp.study.toml_model import read_toml
from labapp.wording import counted
from labapp.workflows.settings_files import Values, changed_text

_PLAIN_START = """\
# Times are in seconds. A text can name a number or a key, as in {picture_s} and {keys.stop}.

title = "My study"
roles = ["ecg", "sc"]  # the signals that a session needs

[conditions.first]
count = 10  # in each session

[conditions.second]
count = 10

[[trial]]
step = "fixation"
seconds = 1

[[trial]]
step = "picture"
seconds = 6

[[trial]]
step = "blank"
seconds = [8, 12]  # a range is drawn evenly
"""


@dataclass(frozen=True)
class Draft:
    """A protocol that is being edited: the `text` that it began as, and its `values` now.

    A file that was chosen for a step keeps its full path until the draft is saved. When a new draft
    is saved, it gets a copy of the manifest named in `stimuli_from`.
    """

    name: str
    text: str
    values: Values
    is_new: bool = False
    stimuli_from: str = ""

    def path(self, study: Study) -> Path:
        return study.protocols / f"{self.name}.toml"

    def protocol(self, study: Study) -> Protocol:
        return parse_protocol(self.values, self.path(study))


def templates() -> dict[str, str]:
    """Return a caption for each protocol that comes with labapp, by its name.

    The plain templates come before the published studies, which are those with a `kind`.
    """
    plain, published = {}, {}
    for path in sorted(BUILT_IN_PROTOCOLS.glob("*.toml"), key=lambda path: path.stem):
        if "kind" in (values := read_toml(path)):
            published[path.stem] = f"Published study: {values['title']}"
        else:
            plain[path.stem] = f"Template: {values['title']}"
    return plain | published


def own_protocols(study: Study) -> list[str]:
    """Name the protocols that the lab has made, changed or chosen stimuli for."""
    names = []
    for name, path in study.protocol_files().items():
        template = BUILT_IN_PROTOCOLS / path.name
        is_untouched = template.exists() and filecmp.cmp(template, path, shallow=False)
        if not is_untouched or study.manifest_file(name).exists():
            names.append(name)
    return names


def open_draft(study: Study, name: str) -> Draft:
    name = protocol_name(study, name)
    return _draft_of(study.protocol_files()[name])


def _draft_of(path: Path) -> Draft:
    values = read_toml(path)
    return Draft(path.stem, read_text(path), values)


def plain_draft(study: Study, name: str, conditions: Sequence[str] = ()) -> Draft:
    """Start a protocol with these conditions, whose trial is a cross, a picture and a blank."""
    values: Values = tomllib.loads(_PLAIN_START) | {"title": name.strip()}
    if conditions:
        first = values["conditions"]["first"]
        values["conditions"] = {condition: dict(first) for condition in conditions}
    return Draft(_free_name(study, name), _PLAIN_START, values, is_new=True)


def template_draft(study: Study, name: str, template: str) -> Draft:
    draft = _as_new(study, _draft_of(BUILT_IN_PROTOCOLS / f"{template}.toml"), name)
    return replace(draft, stimuli_from="")


def copy_of(study: Study, draft: Draft, name: str) -> Draft:
    """Copy a draft under a new name, with its exclusions and its own copy of the manifest."""
    copied = _as_new(study, draft, name)
    if not draft.is_new and (left_out := study_exclusions(study, draft.protocol(study))):
        terms = [*draft.values.get("exclude", ()), *left_out]
        copied.values["exclude"] = list(dict.fromkeys(terms))
    return copied


def _as_new(study: Study, draft: Draft, name: str) -> Draft:
    free, values = _free_name(study, name), copy.deepcopy(draft.values)
    listed = draft.stimuli_from if draft.is_new else str(values.get("manifest", draft.name))
    values["title"] = name.strip()
    if "manifest" in values:
        values["manifest"] = free
    return Draft(free, draft.text, values, is_new=True, stimuli_from=listed)


def _free_name(study: Study, typed: str) -> str:
    """Turn a title such as “Food pictures” into the name food-pictures, if that is free."""
    if not typed.strip():
        raise LabappError("Give the protocol a name.")
    name = checked_name("-".join(typed.lower().split()), "protocol name")
    if name in map(str.lower, study.protocol_files()):
        raise LabappError(f"The study has a protocol {name} already. Choose another name.")
    return name


def readable_protocols(study: Study) -> dict[str, Protocol]:
    """Return the study's protocols by name, without those that have mistakes."""
    protocols = {}
    for name in study.protocol_files():
        with suppress(LabappError):  # A protocol's own mistakes are reported when it is used.
            protocols[name] = load_protocol(study, name)
    return protocols


def protocols_sharing(study: Study, protocol: Protocol) -> list[str]:
    """Name every protocol that uses this protocol's manifest."""
    manifest, protocols = str(protocol.manifest).lower(), readable_protocols(study)
    return [name for name, other in protocols.items() if str(other.manifest).lower() == manifest]


def real_sessions(study: Study, name: str) -> list[SessionEntry]:
    return [entry for entry in list_sessions(study, protocol=name) if not entry.rehearsal]


def is_manifest_in_use(study: Study, protocol: Protocol) -> bool:
    """Whether any protocol that shares this one's manifest has real sessions."""
    return any(real_sessions(study, name) for name in protocols_sharing(study, protocol))


def save_draft(study: Study, draft: Draft, even_if_in_use: bool = False) -> Protocol:
    """Copy the chosen files beside the protocol, and write what has changed in its file."""
    path, before = draft.path(study), tomllib.loads(draft.text)
    is_guarded = not even_if_in_use and draft.values != before
    if draft.is_new:
        _free_name(study, draft.name)  # This raises if the name has been taken meanwhile.
    elif is_guarded and (sessions := real_sessions(study, draft.name)):
        raise LabappError(
            f"{draft.name} has {counted(len(sessions), 'real session')}, and later ones would "
            "differ from them. Save the changes as a copy."
        )
    protocol = draft.protocol(study)
    load_assets(protocol, study.protocols)
    values = with_files(draft.values, type(protocol), partial(_beside, study))
    text = changed_text(path, type(protocol), before, values, draft.text)
    if draft.stimuli_from and protocol.manifest:
        _copy_manifest(study, draft.stimuli_from, protocol.manifest)
    write_text(path, text)
    return load_protocol(study, draft.name)


def with_files(values: Values, model: type[Protocol], renamed: Callable[[str], str]) -> Values:
    """Copy a protocol's values, passing the name of each step's file through `renamed`."""

    def walked(value: Any, shape: Shape) -> Any:
        if shape.kind == "list":
            if isinstance(value, list):
                return [walked(item, shape.parts[0]) for item in value]
            return walked(value, shape.parts[0])
        if isinstance(value, dict) and (table_model := shape.model_for(value)):
            settings = settings_of(table_model)
            return {
                key: walked(item, settings[key].shape) if key in settings else item
                for key, item in value.items()
            }
        is_file = shape.kind == "file" and isinstance(value, str) and value != WHITE_NOISE
        return renamed(value) if is_file else value

    return walked(values, Shape("table", models=(model,)))


def _beside(study: Study, name: str) -> str:
    """Copy a chosen file beside the protocols, and return its name there.

    A different file of the same name is kept, because other protocols may use it.
    """
    if not Path(name).is_absolute():
        return name
    source, folder = Path(name).resolve(), study.protocols.resolve()
    if source.is_relative_to(folder):
        return source.relative_to(folder).as_posix()
    names = (f"{source.stem}{f'-{n}' if n > 1 else ''}{source.suffix}" for n in count(1))
    paths = (folder / candidate for candidate in names)
    target = next(p for p in paths if not p.exists() or filecmp.cmp(p, source, shallow=False))
    if not target.exists():
        copy_verified(source, target)
    return target.name


def _copy_manifest(study: Study, name: str, new_name: str) -> None:
    """Copy a manifest with its origin and its figure, unless the new one exists."""
    manifest, new = study.manifest_file(name), study.manifest_file(new_name)
    if not new.exists():
        for suffix in (".json", ".png", ".csv"):
            if manifest.with_suffix(suffix).exists():
                copy_verified(manifest.with_suffix(suffix), new.with_suffix(suffix))
