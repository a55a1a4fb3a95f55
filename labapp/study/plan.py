"""What one session will show, in order. It is drawn once, from a seed, and stored."""

from pydantic import BaseModel

Cell = str | int | float


class PlannedSound(BaseModel, frozen=True):
    """A sound that starts `at_s` into a step. `step` is that step's index in its list."""

    name: str
    step: int
    at_s: float
    file: str
    seconds: float | None = None
    volume: float = 1.0
    code: int = 0


class PlannedTrial(BaseModel, frozen=True):
    """One trial of a plan.

    `file` is empty for a stand-in, and for a recall cue. `code` goes to the trigger port.
    `duration_s` is the stimulus's length, and `blank_s` the gap after the trial. `step_seconds` has
    the other lengths that were drawn from a range, by the step's index in the trial. `columns` are
    the stimulus's own columns in the lab's table.
    """

    trial: int
    block: int
    stimulus: str
    description: str = ""
    condition: str = ""
    valence_norm: str | None = None
    arousal_norm: str | None = None
    file: str = ""
    checksum: str = ""
    duration_s: float
    blank_s: float
    code: int = 0
    seen_before: bool = False
    baseline_stimulus: str = ""
    baseline_file: str = ""
    baseline_checksum: str = ""
    step_seconds: dict[int, float] = {}
    sounds: tuple[PlannedSound, ...] = ()
    columns: dict[str, Cell] = {}


class Item(BaseModel, frozen=True):
    """One row of a questionnaire. `scores` are the sums that it counts towards."""

    item: str
    text: str
    points: int
    first: int = 1
    low: str = ""
    high: str = ""
    scores: tuple[str, ...] = ()
    reversed: bool = False

    @property
    def values(self) -> range:
        return range(self.first, self.first + self.points)


class Assets(BaseModel, frozen=True):
    """What the files beside a protocol held when the plan was drawn, by their names in it."""

    checksums: dict[str, str] = {}
    durations_s: dict[str, float] = {}
    items: dict[str, tuple[Item, ...]] = {}


class Plan(BaseModel, frozen=True):
    """A session's practice and trials. An imported session's is empty: its events say what ran.

    The participant's first session had set 1 + `set_shift`, which is None where sets did not
    rotate. `step_seconds` and `sounds` belong to the steps before and after the trials.
    """

    seed: int = 0
    uses_stand_ins: bool = False
    set_shift: int | None = None
    practice: tuple[PlannedTrial, ...] = ()
    trials: tuple[PlannedTrial, ...] = ()
    step_seconds: dict[int, float] = {}
    sounds: tuple[PlannedSound, ...] = ()
    assets: Assets = Assets()
