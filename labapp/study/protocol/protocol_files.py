"""Reading a protocol from its file, or from the session that stored it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labapp.errors import LabappError
from labapp.files import read_text
from labapp.study.folder import Study, checked_name
from labapp.study.protocol.base_protocol import Protocol
from labapp.study.protocol.kinds import KINDS
from labapp.study.toml_model import FileMistakes, Mistake, check_model, read_toml, restore_model


def protocol_name(study: Study, typed: str) -> str:
    """Return the name of the protocol that the user typed, as its file spells it."""
    names = study.protocol_files()
    wanted = typed.lower().removesuffix(".toml")
    # The study's own files come last and win.
    for name in reversed(names):
        if name.lower() == wanted:
            return checked_name(name, "protocol name")
    raise LabappError(
        f"There is no protocol {typed!r:.50} in {study.protocols}. "
        f"Choose from: {', '.join(sorted(names))}."
    )


def load_protocol(study: Study, name: str) -> Protocol:
    path = study.protocol_files()[protocol_name(study, name)]
    return parse_protocol(read_toml(path), path)


def model_of(values: Mapping[str, Any]) -> type[Protocol] | None:
    """Return the model for a protocol's `kind`, or None if the kind is unknown."""
    return KINDS.get(str(values["kind"]).lower()) if "kind" in values else Protocol


def parse_protocol(values: dict[str, Any], path: Path) -> Protocol:
    """Check the values of the protocol file at `path`, and default its manifest's name."""
    if (model := model_of(values)) is None:
        problem = f"should be one of {', '.join(KINDS)}, or be left out for a study of your own"
        raise FileMistakes(path, Protocol, values, [Mistake(("kind",), problem)])
    protocol = check_model(values, model, path)
    if protocol.manifest is None and (protocol.medium or protocol.has_neutral_clips):
        return protocol.model_copy(update={"manifest": path.stem})
    return protocol


def stored_protocol(values: Any) -> Protocol:
    """Rebuild a session's protocol. It must open even if today's rules would refuse it."""
    if isinstance(values, Protocol):
        return values
    kind = values.get("kind") if isinstance(values, dict) else ""
    if kind is not None and str(kind) not in KINDS:
        raise ValueError("is of no known kind")
    return restore_model(values, Protocol if kind is None else KINDS[kind])


@dataclass(frozen=True)
class ProtocolRevision:
    """A protocol with changes that are not saved yet. `new_text` is empty if nothing changed."""

    name: str
    protocol: Protocol
    new_text: str


def with_counts(
    study: Study, name: str, counts: Mapping[str, int | None], exclude: Sequence[str] = ()
) -> ProtocolRevision:
    """Revise a protocol with other counts, and with `exclude` added to its exclusions.

    A count other than `sessions` goes to that key of `[design]`, and to each declared condition.
    """
    import tomlkit

    name = protocol_name(study, name)
    protocol, path = load_protocol(study, name), study.protocol_files()[name]
    document: Any = tomlkit.parse(read_text(path))
    for key, count in counts.items():
        if count is not None and key == "sessions":
            document[key] = count
        elif count is not None:
            if getattr(protocol.design, key, 0):
                document["design"][key] = count
            for condition in protocol.conditions:
                document["conditions"][condition]["count"] = count
    if exclude:
        document["exclude"] = list(dict.fromkeys([*protocol.exclude, *exclude]))
    changed = parse_protocol(document.unwrap(), path)
    return ProtocolRevision(name, changed, "" if changed == protocol else tomlkit.dumps(document))
