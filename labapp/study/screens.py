"""`[keys]` and `[texts]`: what the participant presses and reads outside the steps."""

import string
from collections.abc import Collection
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from labapp.study.toml_model import KeyMistake, StrictModel

SCALE_POINTS = 9
MARKS = ("cough", "movement", "talking", "other")
_MARK_KEYS = ("f2", "f3", "f4", "f5", "f6", "f7", "f11", "f12", "f1", "f8", "f9")
# The keys that every keyboard driver gives one name. Arrows, Home, End and the page keys are
# left out: with Num Lock off they are the keypad's digits.
_NAMED_KEYS = ("space", "return", "escape", "backspace", "tab", "pause")
KEY_NAMES = (
    *_NAMED_KEYS,
    *string.digits,
    *string.ascii_lowercase,
    *(f"f{n}" for n in range(1, 13)),
)
_OTHER_SPELLINGS = {"esc": "escape", "enter": "return", "spacebar": "space"}


def _key_name(typed: Any) -> str:
    name = str(typed).strip().lower().removeprefix("num_")
    name = _OTHER_SPELLINGS.get(name, name)
    if name not in KEY_NAMES:
        raise ValueError(
            f"{typed!r:.30} is not a key that can be used. Choose a letter from a to z, a digit, "
            f"f1 to f12, or one of: {', '.join(_NAMED_KEYS)}"
        )
    return name


def key_title(key: str) -> str:
    """Return a key's name as it is printed on a keyboard."""
    return {"escape": "Esc", "return": "Enter"}.get(key, key.capitalize())


_KEY_TITLES: dict[str, Any] = {"choice_titles": {key: key_title(key) for key in KEY_NAMES}}
Key = Annotated[str, BeforeValidator(_key_name), Field(json_schema_extra=_KEY_TITLES)]
PageText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=3000)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Keys(StrictModel):
    """The keys that steer a session. A key can have only one meaning."""

    proceed: Key = Field(default="space", title="Go on from a page")
    stop: Key = Field(
        default="escape", title="Stop", description="Ends the session, with everything saved."
    )
    skip: Key = Field(
        default="f8",
        title="Skip",
        description="Ends the present stimulus, which is stored as skipped. It also ends a rest.",
    )
    pause: Key = Field(
        default="f9",
        title="Pause",
        description="Pauses after the present trial. Press it again to go on.",
    )

    def uses(self) -> list[tuple[str, str]]:
        """Return a pair of setting and key for every key in this table."""
        return [
            (setting, key)
            for setting, keys in self
            for key in ((keys,) if isinstance(keys, str) else keys)
        ]

    def for_marks(self, also_taken: Collection[str] = ()) -> dict[str, str]:
        """Give each of the experimenter's marks a function key that has no other meaning."""
        taken = {key for _, key in self.uses()} | set(also_taken)
        return dict(zip(MARKS, (key for key in _MARK_KEYS if key not in taken), strict=False))

    @model_validator(mode="after")
    def _each_has_one_meaning(self) -> Self:
        settings: dict[str, str] = {}
        for setting, key in self.uses():
            if key in settings:
                other = type(self).model_fields[settings[key]].title
                raise KeyMistake(setting, f"{key} is already the key for “{other}”")
            settings[key] = setting
        return self


class PictureKeys(Keys):
    negative_high: Key = Field(
        default="1", title="Grid: top left", description="Unpleasant and excited."
    )
    positive_high: Key = Field(
        default="2", title="Grid: top right", description="Pleasant and excited."
    )
    negative_low: Key = Field(
        default="3", title="Grid: bottom left", description="Unpleasant and calm."
    )
    positive_low: Key = Field(
        default="4", title="Grid: bottom right", description="Pleasant and calm."
    )


class SceneKeys(Keys):
    scale: tuple[Key, ...] = Field(
        default=tuple("123456789"),
        title="The nine figures",
        min_length=SCALE_POINTS,
        max_length=SCALE_POINTS,
        description="One key for each figure, from left to right.",
    )


class Texts(StrictModel):
    """Every word that the participant sees, outside the steps."""

    consent: PageText = Field(
        default=(
            "Welcome, and thank you for coming.\n\nTaking part is your choice. You can stop at any "
            "moment, without giving a reason, by pressing the {keys.stop} key or telling the "
            "experimenter.\n\nBy continuing, you confirm that you have signed the consent form, "
            "that your questions have been answered, and that you wish to take part today."
        ),
        title="Consent",
        description="The first page. Going on from it is stored as the participant's confirmation.",
    )
    instructions: PageText = Field(
        default=(
            "Attend to whatever comes, and let yourself react naturally. If a question appears, "
            "your first impression is what counts.\n\nThe sensors pick up movement, so please sit "
            "still and do not talk."
        ),
        title="Instructions",
        description="The page before the practice, which explains the task.",
    )
    practice: PageText = Field(
        default="First, a little practice. These answers do not count.", title="Before the practice"
    )
    rest: PageText = Field(
        default=(
            "Next, we will record your body at rest for {rest_min} min.\n\nSit comfortably, keep "
            "your eyes on the cross, and breathe as you normally do. Please try not to move or "
            "talk."
        ),
        title="Before a rest",
        description="Announces a resting baseline. {rest_min} and {rest_s} are its length.",
    )
    start: PageText = Field(
        default=(
            "The main part starts now.\n\nIf anything is unclear or uncomfortable, please tell the "
            "experimenter first."
        ),
        title="Before the first trial",
    )
    resumed: PageText = Field(
        default=(
            "Thank you for waiting. We will go on from where we stopped.\n\nYou can still stop at "
            "any moment by pressing the {keys.stop} key."
        ),
        title="When a session is resumed",
        description="Shown in place of the pages that were already seen.",
    )
    short_break: PageText = Field(
        default=(
            "Time for a break. You have finished {done} of {total}.\n\nRest for as long as you "
            "like, but please leave the sensors in place."
        ),
        title="Break",
        description="The page of a break. {done} and {total} are numbers of trials.",
    )
    paused: PageText = Field(
        default="We are pausing for a moment. Please stay seated.",
        title="Pause",
        description="Shown for as long as the session is paused.",
    )
    stopped: PageText = Field(
        default=(
            "The session has stopped. Thank you. The experimenter will be with you in a moment."
        ),
        title="After a stop",
        description="Shown briefly when a session is stopped early.",
    )
    debrief: PageText = Field(
        default=(
            "That was all for today. Thank you for taking part.\n\nIf anything has upset you, or "
            "you have questions, please talk to the experimenter. Please stay seated until the "
            "sensors have been taken off."
        ),
        title="Last page",
        description="The debriefing. Fit it and the consent to your ethics approval.",
    )
    proceed: Label = Field(
        default="Press the {keys.proceed} key to continue.", title="Under each page that waits"
    )
    no_answer: Label = Field(
        default="No answer this time. That is all right.",
        title="After a time-out",
        description="Shown briefly when a question was not answered in time.",
    )
    type_answer: Label = Field(
        default="Type a number, then press Enter.", title="Under a scale that goes above 9"
    )


class PublishedTexts(Texts):
    """A published study's texts. Its file must have them all, so that no translation misses one."""

    @model_validator(mode="after")
    def _has_every_text(self) -> Self:
        optional = {"type_answer"} | ({"no_answer"} if isinstance(self, RecallTexts) else set())
        for key in type(self).model_fields:
            if key not in self.model_fields_set | optional:
                raise KeyMistake(key, "is missing")
        return self


class RatingTexts(PublishedTexts):
    negative: Label = Field(title="Label: unpleasant")
    positive: Label = Field(title="Label: pleasant")
    low: Label = Field(title="Label: calm")
    high: Label = Field(title="Label: excited")


class PictureTexts(RatingTexts):
    question: Label = Field(title="Question above the grid")


class SceneTexts(RatingTexts):
    valence_question: Label = Field(title="Question on valence")
    arousal_question: Label = Field(title="Question on arousal")


class RecallTexts(PublishedTexts):
    choose_positive: PageText = Field(title="Choosing a pleasant memory")
    choose_negative: PageText = Field(title="Choosing an unpleasant memory")
    cue_positive: Label = Field(title="Cue: pleasant")
    cue_negative: Label = Field(title="Cue: unpleasant")
    cue_calm: Label = Field(title="Cue: calm")
    trial_rest: Label = Field(
        title="Between two recalls", description="The page of the rest that the participant ends."
    )
