"""A protocol's sections in the order of a session, and adding, moving and removing its steps."""

from collections.abc import Callable
from functools import partial
from typing import Any

from labapp.console.forms.repeated import free_name
from labapp.console.forms.section_list import Entry
from labapp.console.forms.slot import FormHints, Values
from labapp.console.parts.widgets import Action
from labapp.study.protocol import Protocol
from labapp.study.protocol.protocol_tables import Condition
from labapp.study.shapes import KeyPath, Model, in_words, settings_of, title_of
from labapp.study.steps import STEPS
from labapp.study.steps.step import Limited, Sound, Step
from labapp.wording import listed

_LISTS = {
    "before": "Between the consent and the instructions: a rest, a questionnaire, a text.",
    "trial": "These steps make up each trial, in this order.",
    "after": "Between the last trial and the last page.",
}
_STUDY = ("title", "roles", "sessions", "days_between_sessions", "exclude", "manifest")
_CONDITIONS = ("conditions", "design", "quadrants")
_MAIN_TEXTS = ("consent", "instructions", "debrief")
_RARE = (
    *("manifest", "exclude", "quadrants", "norms", "block_size", "rotate_sets", "repeat_stimuli"),
    *("name", "title", "onset", "code", "face", "first", "practice_s", "neutral"),
    *("Sound.seconds", "Picture.file", "Clip.file", "Scale.keys", "Grid.keys", "Figures.keys"),
)
# What a new step starts with, where its model has no default, so that it can be seen at once.
_STARTS: dict[str, Values] = {
    "fixation": {"seconds": 1},
    "blank": {"seconds": 2},
    "text": {"text": "Type the text here."},
    "picture": {"seconds": 6},
    "scale": {"name": "answer", "text": "Type the question here."},
    "choice": {"name": "answer", "labels": ["Yes", "No"]},
    "rest": {"seconds": 120},
}
_PUBLISHED_TIMES = (
    "This is a published study, whose steps take these times. Its words are under Other texts. If "
    "you add, move or remove a step, all the steps become your own, each with its own form."
)
Show = Callable[[KeyPath], None]


class ProtocolEntries:
    """Lists the editor's sections for a protocol's values, and changes its lists of steps.

    `last_valid` is the latest version that had no mistakes. `show` opens the section of a value,
    and `show_new` does so for a step that was just added.
    """

    def __init__(self, values: Values, model: type[Protocol], show: Show, show_new: Show) -> None:
        self._values, self._model, self._show, self._show_new = values, model, show, show_new
        self._settings = settings_of(model)
        self.last_valid: Protocol | None = None

    @property
    def hints(self) -> FormHints:
        models: list[Model] = [*STEPS.values(), Sound]
        rare = {*_RARE, *(f"{m.__name__}.{key}" for m in models for key in Limited.model_fields)}
        choices = {"conditions": self._conditions}
        return FormHints(rare, choices, cards=("sounds", "contrasts"), new=self._new)

    def _conditions(self, _: Values) -> dict[str, str]:
        names = self.last_valid.every_condition if self.last_valid else ()
        declared = self._values.get("conditions")
        if self._model is Protocol and isinstance(declared, dict):
            names = declared
        return {name: name for name in names if name}

    def _new(self, model: Model, others: list[Any]) -> Values:
        """Return the starting values of an added table. Only sounds and conditions have any."""
        if model is Sound:
            return {"name": free_name("probe", self._names())}
        if model is not Condition:
            return {}
        last = others[-1] if others and isinstance(others[-1], dict) else {}
        return {"count": last.get("count", 10)}

    def _names(self) -> set[str]:
        """Return the names that steps and sounds already have."""
        steps = [step for key in _LISTS for step in self._listed(key) if isinstance(step, dict)]
        sounds = [table for step in steps for table in _as_tables(step.get("sounds"))]
        return {str(table.get("name")) for table in (*steps, *sounds)}

    def all(self) -> list[Entry]:
        """Return every section. A new table in the model gets one, and a new key joins Study."""
        placed = {*_STUDY, *_CONDITIONS, *_LISTS, "kind", "texts", "timing"}
        others = [setting for key, setting in self._settings.items() if key not in placed]
        study = (*_STUDY, *(setting.key for setting in others if setting.shape.kind != "table"))
        texts = self._table_model("texts")
        other_texts = tuple(key for key in settings_of(texts) if key not in _MAIN_TEXTS)
        tables = [setting for setting in others if setting.shape.kind == "table"]
        supplied = self._supplied_conditions()
        return [
            Entry("Study", (), self._model, study),
            Entry("Conditions and order", (), self._model, _CONDITIONS, note=supplied),
            *([self._times("Times")] if "timing" in self._settings else []),
            self._heading("before"),
            self._text("consent"),
            *self._steps("before"),
            self._text("instructions"),
            *self._supplied_rest(),
            self._heading("trial"),
            *self._steps("trial"),
            self._heading("after"),
            *self._steps("after"),
            self._text("debrief"),
            Entry("More", ("more",), is_heading=True),
            Entry("Other texts", ("texts",), texts, other_texts),
            *(Entry(table.title, (table.key,), table.shape.models[0]) for table in tables),
        ]

    def _supplied_conditions(self) -> str:
        """Return a note that names the conditions which a published study supplies."""
        if not (protocol := self.last_valid):
            return ""
        names = [n for n in protocol.every_condition if n and n not in protocol.conditions]
        return f"The published study has {listed(names)}. You can add others." if names else ""

    def _supplied_rest(self) -> list[Entry]:
        """Return a section for a published study's resting baseline, if it has one."""
        steps = self.last_valid.settling_steps if self.last_valid else ()
        details = (_detail(_as_in_a_file(step), type(step)) for step in steps)
        shows = ("texts", "rest")
        return [self._times("Resting baseline", detail=detail, shows=shows) for detail in details]

    def _table_model(self, key: str) -> Model:
        return self._settings[key].shape.models[0]

    def _text(self, key: str) -> Entry:
        model = self._table_model("texts")
        note = "A text can name a number or a key, as in {picture_s}, {trials} and {keys.stop}."
        title = settings_of(model)[key].title
        return Entry(title, ("texts",), model, (key,), note=note, shows=("texts", key))

    def _times(self, title: str, **more: Any) -> Entry:
        """Return the section of a published study's times.

        Once the file has trial steps of its own, only the length of the rest is left in it.
        """
        keys, note = (("rest_s",), "") if self._values.get("trial") else (None, _PUBLISHED_TIMES)
        return Entry(title, ("timing",), self._table_model("timing"), keys, note=note, **more)

    def _heading(self, key: str) -> Entry:
        additions = [
            (title_of(step), partial(self.add, key, kind))
            for kind, step in STEPS.items()
            if (step.FITS_IN_TRIALS if key == "trial" else step.FITS_OUTSIDE_TRIALS)
        ]
        title, note = self._settings[key].title, f"{_LISTS[key]} Add a step:"
        return Entry(title, (key,), is_heading=True, note=note, additions=additions)

    def _is_supplied(self, key: str) -> bool:
        """Return whether a published study supplies this list of steps, in place of the file."""
        return key == "trial" and self._model is not Protocol and not self._values.get(key)

    def _listed(self, key: str) -> list[Any]:
        """Return a list of steps as the file has it, or as a published study supplies it."""
        if self._is_supplied(key):
            steps = self.last_valid.trial_steps if self.last_valid else ()
            return [{"step": step.step} | _as_in_a_file(step) for step in steps]
        return listed_steps if isinstance(listed_steps := self._values.get(key), list) else []

    def _steps(self, key: str) -> list[Entry]:
        steps, entries = self._listed(key), []
        for at, step in enumerate(steps):
            model = self._settings[key].shape.parts[0].model_for(step)
            actions: list[Action] = []
            if at > 0:
                actions.append(("↑ Earlier", partial(self.move, key, at, -1)))
            if at < len(steps) - 1:
                actions.append(("↓ Later", partial(self.move, key, at, 1)))
            actions.append(("Remove", partial(self.remove, key, at)))
            title = f"{at + 1}. {title_of(model) if model else 'Unknown step'}"
            detail = _detail(step, model) if model else ""
            if model and isinstance(step.get("title"), str):
                title = f"{at + 1}. {step['title'][:1].upper()}{step['title'][1:]}"
            if self._is_supplied(key):
                entries.append(self._times(title, detail=detail, actions=actions, shows=(key, at)))
            else:
                note = " ".join((model.__doc__ or "").split()) if model else ""
                entries.append(Entry(title, (key, at), model, None, detail, note, actions))
        return entries

    def _editable_steps(self, key: str) -> list[Any]:
        """Return a list of steps for changing, after copying any supplied steps into the values."""
        self._values[key] = self._listed(key)
        return self._values[key]

    def add(self, key: str, kind: str) -> None:
        """Add a step at the end of a list, but before the blank screen that ends a trial."""
        step, names = {"step": kind} | _STARTS.get(kind, {}), self._names()
        if "name" in step:
            step["name"] = free_name(step["name"], names)
        steps = self._editable_steps(key)
        ends_blank = any(last.get("step") == "blank" for last in _as_tables(steps[-1:]))
        at = len(steps) - 1 if key == "trial" and ends_blank and kind != "blank" else len(steps)
        steps.insert(at, step)
        self._show_new((key, at))

    def move(self, key: str, at: int, by: int) -> None:
        steps = self._editable_steps(key)
        steps.insert(at + by, steps.pop(at))
        self._show((key, at + by))

    def remove(self, key: str, at: int) -> None:
        steps = self._editable_steps(key)
        del steps[at]
        if not steps:
            del self._values[key]
        self._show((key, min(at, len(steps) - 1)) if steps else (key,))


def _as_tables(values: Any) -> list[Values]:
    items = values if isinstance(values, list) else []
    return [item for item in items if isinstance(item, dict)]


def _as_in_a_file(step: Step) -> Values:
    values = step.model_dump(mode="json", exclude_defaults=True, warnings=False)
    if step.seconds and step.seconds[0] == step.seconds[1]:
        values["seconds"] = step.seconds[0]
    return values


def _detail(step: Values, model: Model) -> str:
    """Return what the list shows beside a step: its name or length, and ♪ if it has sounds."""
    settings, sound = settings_of(model), "♪ " if step.get("sounds") else ""
    if settings["name"].is_required:
        return f"{sound}{step.get('name', '')}"
    seconds = step.get("seconds")
    return sound + (f"{in_words(seconds, settings['seconds'].shape)} s" if seconds else "")
