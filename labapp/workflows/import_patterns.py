"""Finding a study's recordings and their tables of trials by the patterns of their names."""

import glob
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from labapp.controls import option
from labapp.errors import LabappError
from labapp.exchange.options import ImportOptions
from labapp.formats import read_bids
from labapp.wording import counted, natural_order

MAX_FILES = 20_000
_OPEN_PART = re.compile(r"(\{[^{}]*\}|\*)")
_FIELDS = {"participant": "[^/]+?", "session": "[^/_]+?"}


@dataclass(frozen=True)
class MatchedFile:
    """A file, with the participant and session that its name gives.

    A `problem` stops its import.
    """

    path: Path
    participant: str = ""
    session: int | None = None
    logs: tuple[Path, ...] = ()
    problem: str = ""


@dataclass(frozen=True)
class Matches:
    """The recordings that a pattern matches, and `unused` files that seem to belong with them."""

    recordings: list[MatchedFile]
    unused: list[MatchedFile]

    def plan(self, shown: int = 4) -> Iterator[str]:
        """Yield lines that say what will be imported, with the first few files as examples."""
        people = {file.participant.casefold() for file in self.recordings}
        found = counted(len(self.recordings), "recording")
        yield f"Found {found} of {counted(len(people), 'participant')}:"
        for file in self.recordings[:shown]:
            session = f"session {file.session}" if file.session else "the next session"
            logs = " or ".join(log.name for log in file.logs)
            with_logs = f", with {logs}" if logs else ""
            yield f"  {file.path.name} → {file.participant}, {session}{with_logs}"
        if len(self.recordings) > shown:
            yield f"  and {len(self.recordings) - shown} more"


def is_pattern(path: Path) -> bool:
    """Whether a path stands for many recordings: a pattern, or the folder of a BIDS dataset."""
    return _is_dataset(path) or (bool(_OPEN_PART.search(str(path))) and not path.is_file())


def match_files(pattern: Path, participant: str | None, options: ImportOptions) -> Matches:
    """Find the recordings of a pattern or a single file, each with its tables of trials.

    `participant` and `options.session` supply what the file names do not say.
    """
    names = options.session_names
    files = _dataset_files(pattern, names) if _is_dataset(pattern) else _files(pattern, names)
    if not files:
        raise LabappError(f"No file matches {pattern}. Check the folder and the pattern.")
    if participant and files[0].participant:
        files = [file for file in files if _key(file.participant) == _key(participant)]
        if not files:
            raise LabappError(f"No file of {participant} matches {pattern}.")
    if not (participant or files[0].participant):
        raise LabappError(
            "Name the participant after the file, or put {participant} into its name."
        )
    files = [
        replace(
            file,
            participant=file.participant or str(participant),
            session=options.session if file.session is None else file.session,
        )
        for file in files
    ]
    if not _is_dataset(pattern):
        files = _without_doubles(files)
    logs = _files(options.events, names) if options.events else []
    if options.events:
        by_person: dict[str, list[MatchedFile]] = {}
        for log in logs:
            by_person.setdefault(_key(log.participant), []).append(log)
        files = [_with_logs(file, by_person, options.events) for file in files]
    unused = [] if participant else _unused(pattern, files, logs)
    return Matches(sorted(files, key=_order), unused)


def pattern_like(path: Path, participant: str, session: int | None) -> Path:
    """Return the pattern that one file's name suggests, given its participant and session."""
    text = path.as_posix()
    folder_ends = len(text) - len(path.name)
    if participant:
        code = rf"(?<![0-9]){re.escape(participant)}(?![0-9])"
        start = max(text.rfind("/", 0, max(folder_ends - 1, 0)), 0)
        text = text[:start] + re.sub(code, "{participant}", text[start:], flags=re.I)
    head, slash, name = text.rpartition("/")
    if session:
        name = re.sub(rf"(?<![0-9])0*{session}(?![0-9])", "{session}", name, count=1)
    return Path(head + slash + name)


def _files(pattern: Path, session_names: Mapping[str, str]) -> list[MatchedFile]:
    """Return the files that fit a pattern, but not hidden ones such as macOS's `._` twins."""
    if not is_pattern(pattern):
        return [MatchedFile(pattern)]
    wild = regex = ""
    for part in _OPEN_PART.split(pattern.as_posix()):
        field = part.strip("{}").lower()
        if not _OPEN_PART.fullmatch(part):
            # After the first open part, glob matches anything and the regex decides, in any case.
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
    files = [_matched(p, n.groupdict(), session_names) for p, n in named if n and p.is_file()]
    if len(files) > MAX_FILES:
        raise LabappError(f"{pattern} matches {len(files):,} files; the limit is {MAX_FILES:,}.")
    return _one_per_run(files)


def _matched(path: Path, named: Mapping[str, str], session_names: Mapping[str, str]) -> MatchedFile:
    written = named.get("session") or ""
    number = session_names.get(written.lower(), written)
    file = MatchedFile(path, named.get("participant", ""))
    if re.fullmatch(r"[0-9]{1,9}", number):
        return replace(file, session=int(number))
    ask = f"Say which session {written!r} is, with {option('--session-name', f'{written}=1')}."
    return replace(file, problem=ask) if written else file


def _is_dataset(path: Path) -> bool:
    return (path / "dataset_description.json").is_file()


def _dataset_files(folder: Path, session_names: Mapping[str, str]) -> list[MatchedFile]:
    entities = r"sub-(?P<participant>[^_]+)(_ses-(?P<session>[^_]+))?"
    files = [path for path in sorted(folder.glob("sub-*/**/sub-*")) if read_bids.run_of(path)]
    entities_by_file = ((path, re.match(entities, path.name)) for path in files)
    matched = [_matched(p, name.groupdict(), session_names) for p, name in entities_by_file if name]
    return _one_per_run(matched)


def _one_per_run(files: list[MatchedFile]) -> list[MatchedFile]:
    """Keep one file of each BIDS run, because reading it reads the others too."""
    return list({read_bids.run_of(file.path) or file.path: file for file in files}.values())


def _without_doubles(files: list[MatchedFile]) -> list[MatchedFile]:
    """Give a problem to files that claim the same participant and session."""
    places = [(file.participant.casefold(), file.session) for file in files]
    counts = Counter(place for file, place in zip(files, places, strict=True) if not file.problem)
    problem = "Several files match this participant and session. Make the pattern tell them apart."
    return [
        replace(file, problem=file.problem or problem) if counts[place] > 1 else file
        for file, place in zip(files, places, strict=True)
    ]


def _with_logs(
    recording: MatchedFile, by_person: dict[str, list[MatchedFile]], pattern: Path
) -> MatchedFile:
    tables = [*by_person.get(_key(recording.participant), ()), *by_person.get("", ())]
    numbers = (None, recording.session) if recording.session else [log.session for log in tables]
    paths = tuple(log.path for log in tables if log.session in numbers and not log.problem)
    if paths or recording.problem:
        return replace(recording, logs=paths)
    asks = [log.problem for log in tables if log.problem]
    return replace(recording, problem=" ".join([f"No table matches {pattern.name}.", *asks[:1]]))


def _unused(
    pattern: Path, recordings: list[MatchedFile], logs: list[MatchedFile]
) -> list[MatchedFile]:
    """Return the tables that no recording uses, and unmatched files beside the recordings."""
    used = {path for file in recordings for path in (file.path, *file.logs)}
    spare = [log for log in logs if log.path not in used]
    unused = [replace(log, problem="No recording goes with this table.") for log in spare]
    if not is_pattern(pattern) or any(read_bids.run_of(file.path) for file in recordings):
        return unused
    used |= {log.path for log in spare}
    folders = sorted({file.path.parent for file in recordings})
    beside = (path for folder in folders for path in sorted(folder.glob("[!.]*")))
    return unused + [
        MatchedFile(path, problem="Its name does not fit the pattern.")
        for path in beside
        if path.suffix.lower() == pattern.suffix.lower() and path not in used and path.is_file()
    ]


def _key(code: str) -> str:
    """Return a participant's code without case and leading zeros, so that P7 equals p07."""
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", code.casefold())


def _order(file: MatchedFile) -> tuple[object, int]:
    return natural_order(file.participant.casefold()), file.session or 0
