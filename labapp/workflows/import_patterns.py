"""Finding a study's recordings and their tables of trials by the patterns of their names."""

import glob
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from labapp.errors import LabappError
from labapp.exchange.options import ImportOptions
from labapp.formats import read_bids
from labapp.wording import counted

MAX_FILES = 20_000
_OPEN_PART = re.compile(r"(\{[^{}]*\}|\*)")
_FIELDS = {"participant": "[^/]+?", "session": "[^/_]+?"}


@dataclass(frozen=True)
class Matched:
    """A file, and what its name says. With a `problem`, it cannot be imported."""

    path: Path
    participant: str = ""
    session: int | None = None
    logs: tuple[Path, ...] = ()
    problem: str = ""


@dataclass(frozen=True)
class Matches:
    """`unused` are files that look as if they belong, but that no recording's name accounts for."""

    recordings: list[Matched]
    unused: list[Matched]

    def plan(self, shown: int = 4) -> Iterator[str]:
        """What will be done, with the first few files as examples."""
        people = {each.participant.casefold() for each in self.recordings}
        found = counted(len(self.recordings), "recording")
        yield f"Found {found} of {counted(len(people), 'participant')}:"
        for each in self.recordings[:shown]:
            session = f"session {each.session}" if each.session else "the next session"
            logs = " or ".join(log.name for log in each.logs)
            yield f"  {each.path.name} → {each.participant}, {session}" + (
                logs and f", with {logs}"
            )
        if len(self.recordings) > shown:
            yield f"  and {len(self.recordings) - shown} more"


def is_pattern(path: Path) -> bool:
    """Whether this stands for many recordings, as a BIDS dataset's folder does too."""
    return _is_dataset(path) or (bool(_OPEN_PART.search(str(path))) and not path.is_file())


def match_files(pattern: Path, participant: str | None, options: ImportOptions) -> Matches:
    """`pattern` may be one file. `participant` and `options.session` say what its name does not."""
    names = options.session_names
    found = _dataset_files(pattern, names) if _is_dataset(pattern) else _files(pattern, names)
    if not found:
        raise LabappError(f"No file matches {pattern}. Check the folder and the pattern.")
    if participant and found[0].participant:
        found = [each for each in found if _key(each.participant) == _key(participant)]
    if not found or not (participant or found[0].participant):
        raise LabappError(
            f"No file of {participant} matches {pattern}."
            if participant
            else "Name the participant after the file, or put {participant} into its name."
        )
    found = [
        replace(
            each,
            participant=each.participant or str(participant),
            session=options.session if each.session is None else each.session,
        )
        for each in found
    ]
    if not _is_dataset(pattern):
        found = _without_doubles(found)
    logs = _files(options.events, names) if options.events else []
    if options.events:
        by_person: dict[str, list[Matched]] = {}
        for log in logs:
            by_person.setdefault(_key(log.participant), []).append(log)
        found = [_with_logs(each, by_person, options.events) for each in found]
    unused = [] if participant else _unused(pattern, found, logs)
    return Matches(sorted(found, key=_order), unused)


def pattern_like(path: Path, participant: str, session: int | None) -> Path:
    """The pattern that one file's name suggests, given whose it is."""
    text = path.as_posix()
    folder_ends = len(text) - len(path.name)
    if participant:
        own = rf"(?<![0-9]){re.escape(participant)}(?![0-9])"
        start = max(text.rfind("/", 0, max(folder_ends - 1, 0)), 0)
        text = text[:start] + re.sub(own, "{participant}", text[start:], flags=re.I)
    head, slash, name = text.rpartition("/")
    if session:
        name = re.sub(rf"(?<![0-9])0*{session}(?![0-9])", "{session}", name, count=1)
    return Path(head + slash + name)


def _files(pattern: Path, session_names: Mapping[str, str]) -> list[Matched]:
    """glob passes over hidden files, such as the `._` twins that macOS leaves on a drive."""
    if not is_pattern(pattern):
        return [Matched(pattern)]
    wild = regex = ""
    for part in _OPEN_PART.split(pattern.as_posix()):
        field = part.strip("{}").lower()
        if not _OPEN_PART.fullmatch(part):
            # After the first open part the expression decides, since it ignores letter case.
            wild += re.sub(r"[^/]+", "*", part) if "*" in wild else glob.escape(part)
            regex += re.escape(part)
            continue
        if part != "*" and field not in _FIELDS:
            raise LabappError(f"A pattern can hold {{participant}}, {{session}} and *, not {part}.")
        wild += "*"
        if f"(?P<{field}>" in regex:
            regex += f"(?P={field})"
        else:
            regex += "[^/]*" if part == "*" else f"(?P<{field}>{_FIELDS[field]})"
    paths = sorted(Path(name) for name in glob.glob(re.sub(r"\*+", "*", wild)))  # noqa: PTH207
    named = ((path, re.fullmatch(regex, path.as_posix(), re.I)) for path in paths)
    found = [_matched(p, n.groupdict(), session_names) for p, n in named if n and p.is_file()]
    if len(found) > MAX_FILES:
        raise LabappError(f"{pattern} matches {len(found):,} files; the limit is {MAX_FILES:,}.")
    return _one_per_run(found)


def _matched(path: Path, named: Mapping[str, str], session_names: Mapping[str, str]) -> Matched:
    written = named.get("session") or ""
    number = session_names.get(written.lower(), written)
    found = Matched(path, named.get("participant", ""))
    if re.fullmatch(r"[0-9]{1,9}", number):
        return replace(found, session=int(number))
    ask = f"Say which session {written!r} is, as in --session-name {written}=1."
    return replace(found, problem=ask) if written else found


def _is_dataset(path: Path) -> bool:
    return (path / "dataset_description.json").is_file()


def _dataset_files(folder: Path, session_names: Mapping[str, str]) -> list[Matched]:
    entities = r"sub-(?P<participant>[^_]+)(_ses-(?P<session>[^_]+))?"
    files = [path for path in sorted(folder.glob("sub-*/**/sub-*")) if read_bids.run_of(path)]
    found = ((path, re.match(entities, path.name)) for path in files)
    return _one_per_run(
        [_matched(p, named.groupdict(), session_names) for p, named in found if named]
    )


def _one_per_run(found: list[Matched]) -> list[Matched]:
    """Any file of a BIDS run brings the others with it."""
    return list({read_bids.run_of(each.path) or each.path: each for each in found}.values())


def _without_doubles(found: list[Matched]) -> list[Matched]:
    counts = Counter(
        (each.participant.casefold(), each.session) for each in found if not each.problem
    )
    problem = "Several files match this participant and session. Make the pattern tell them apart."
    return [
        replace(each, problem=each.problem or problem)
        if counts[each.participant.casefold(), each.session] > 1
        else each
        for each in found
    ]


def _with_logs(recording: Matched, by_person: dict[str, list[Matched]], pattern: Path) -> Matched:
    theirs = [*by_person.get(_key(recording.participant), ()), *by_person.get("", ())]
    numbers = (None, recording.session) if recording.session else [log.session for log in theirs]
    own = tuple(log.path for log in theirs if log.session in numbers and not log.problem)
    if own or recording.problem:
        return replace(recording, logs=own)
    asks = [log.problem for log in theirs if log.problem]
    return replace(recording, problem=" ".join([f"No table matches {pattern.name}.", *asks[:1]]))


def _unused(pattern: Path, found: list[Matched], logs: list[Matched]) -> list[Matched]:
    used = {path for each in found for path in (each.path, *each.logs)}
    spare = [log for log in logs if log.path not in used]
    unused = [replace(log, problem="No recording goes with this table.") for log in spare]
    if not is_pattern(pattern) or any(read_bids.run_of(each.path) for each in found):
        return unused
    used |= {log.path for log in spare}
    folders = sorted({each.path.parent for each in found})
    beside = (path for folder in folders for path in sorted(folder.glob("[!.]*")))
    return unused + [
        Matched(path, problem="Its name does not fit the pattern.")
        for path in beside
        if path.suffix.lower() == pattern.suffix.lower() and path not in used and path.is_file()
    ]


def _key(code: str) -> str:
    """P7 and p07 are the same in two programs' file names."""
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", code.casefold())


def _order(each: Matched) -> tuple[str, int]:
    return re.sub(
        r"[0-9]+", lambda n: n[0].zfill(32), each.participant.casefold()
    ), each.session or 0
