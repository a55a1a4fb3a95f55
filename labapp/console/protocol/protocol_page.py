"""The protocol editor, with a preview of the selected screen and the session's length."""

import copy
from dataclasses import replace
from functools import partial

from PyQt6.QtWidgets import QApplication, QWidget

from labapp.console.forms.editor_page import EditorPage
from labapp.console.forms.section_list import Entry
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import WaitingDialog
from labapp.console.parts.widgets import STRETCH, BigNumber, Label, button, card, row, scrolling
from labapp.console.protocol.entries import ProtocolEntries
from labapp.console.protocol.protocol_dialogs import InUseDialog, NewProtocolDialog, save_protocol
from labapp.console.protocol.screen_preview import Screens
from labapp.console.work import protocol_tasks
from labapp.console.work.worker import without_progress
from labapp.run.changes import changes_between
from labapp.study.protocol import Protocol, parse_protocol
from labapp.study.protocol.protocol_files import model_of
from labapp.study.shapes import KeyPath
from labapp.study.toml_model import Mistake
from labapp.wording import counted
from labapp.workflows.protocol_editing import Draft, open_draft, real_sessions
from labapp.workflows.protocol_preview import Preview, preview_of

_STIMULI_DO_NOT_FIT = (
    "The stimuli that were chosen do not fit these conditions and counts. Once this is saved, "
    "choose them again under Study ▸ Stimuli."
)


def edit_protocol(shell: Shell) -> None:
    _open(shell, open_draft(shell.study, shell.protocol_name))


def new_protocol(shell: Shell) -> None:
    NewProtocolDialog(shell, partial(_open, shell))


def _open(shell: Shell, draft: Draft) -> None:
    if model_of(draft.values) is None:
        draft.protocol(shell.study)  # This raises an error that lists the known kinds.
    shell.show_page(ProtocolPage(shell, draft))


class ProtocolPage(EditorPage):
    help_page = "protocols"

    def __init__(self, shell: Shell, draft: Draft) -> None:
        model, path = model_of(draft.values) or Protocol, draft.path(shell.study)
        title = f"{'New protocol' if draft.is_new else 'Protocol'}: {draft.name}"
        values = copy.deepcopy(draft.values)
        self.parts = ProtocolEntries(values, model, self.show_entry, self.show_new_entry)
        super().__init__(shell, title, path, model, values, self.parts.hints)
        self._draft, self._asked_for, self._focused = draft, "", tuple[str | int, ...]()
        self.preview: Preview | None = None
        self._unknown_measures: dict[str, list[Mistake]] = {}  # by the values that have them
        self.subtitle.setText("Nothing changes until you save.")
        if not draft.is_new and (sessions := real_sessions(shell.study, draft.name)):
            run = counted(len(sessions), "real session")
            self.subtitle.say(f"It has {run}. A change would make later ones differ.", "warn")
        self.screens, self.notes = Screens(), Label(kind="banner")
        self.length, self._trials = BigNumber("A session takes about"), BigNumber("Trials")
        self.try_button = button("&Try three trials", partial(self.if_right, self._try))
        side = card(
            Label("What the participant sees", "strong"),
            self.screens,
            row(self.length, STRETCH, self._trials, STRETCH),
            scrolling(self.notes),
            self.try_button,
            width=434,
        )
        QApplication.instance().focusChanged.connect(self._follow_focus)  # type: ignore[union-attr]
        self.present(beside=[side])

    @property
    def draft(self) -> Draft:
        return replace(self._draft, values=copy.deepcopy(self.values))

    @property
    def has_changes(self) -> bool:
        return self._draft.is_new or super().has_changes

    def entries(self) -> list[Entry]:
        if not self.wrong_paths:
            self.parts.last_valid = parse_protocol(self.values, self.path)
        return self.parts.all()

    def further_mistakes(self) -> list[Mistake]:
        return self._unknown_measures.get(repr(self.values), [])

    def checked(self) -> None:
        fits_model = not self.wrong_paths or self.further_mistakes()
        asked = repr(self.values) if fits_model else ""
        if asked and asked != self._asked_for:
            study, draft = self.shell.study, self.draft
            task, take = without_progress(preview_of, study, draft), partial(self._take, asked)
            self.shell.ask(self, task, take, lambda failure: take(None, failure.sentence))
            if "analysis" in self.values:
                task = partial(protocol_tasks.check_measures, study, draft)
                self.shell.ask(self, task, partial(self._take_unknown_measures, asked))
        self._asked_for = asked
        if not fits_model:
            self._take("", None)

    def _take_unknown_measures(self, asked: str, mistakes: list[Mistake]) -> None:
        self._unknown_measures = {asked: mistakes}
        if self.further_mistakes():
            self.check()

    def _take(self, asked: str, preview: Preview | None, problem: str = "") -> None:
        if asked != self._asked_for:
            return  # The values have changed since.
        self.preview = preview
        self.length.value.setText(_minutes(preview.lengths_s) if preview else "–")
        protocol = self.parts.last_valid if preview else None
        self._trials.value.setText(str(protocol.trial_count) if protocol else "–")
        if preview and preview.stimuli_problem:
            self.notes.say(_STIMULI_DO_NOT_FIT, "warn")
        else:
            self.notes.say(problem, "bad")
        self._show_screens()

    def opened(self) -> None:
        self._focused = ()
        self._show_screens()

    def _follow_focus(self, _: QWidget | None, focused: QWidget | None) -> None:
        """In a form with several texts, preview the one that is being typed."""
        for path, field in self.builder.fields().items():
            if field is focused and path[0] == "texts":
                self._focused = path
                self._show_screens()

    def _show_screens(self) -> None:
        entry, screens = self.outline.entry, self.preview.screens if self.preview else {}
        first_text: KeyPath = (*entry.path, *(entry.keys or ())[:1])
        wanted = (self._focused, entry.shows, entry.path, first_text, ("texts", "instructions"))
        displays = next((screens[path] for path in wanted if path in screens), [])
        is_stuck = self.wrong_paths or self.notes.text()
        otherwise = "Shown once the mistake is put right" if is_stuck else ""
        self.screens.show_displays(displays, otherwise)

    def _try(self) -> None:
        protocol = parse_protocol(self.values, self.path)
        text = "They open in a window of their own. Nothing is recorded."
        if protocol.has_sounds:
            text += " They have sounds, so turn the volume down first."
        task = partial(protocol_tasks.try_trials, self.shell.study, self.draft)
        WaitingDialog(self.shell, "Trying three trials", task, lambda _: None, text)

    def save(self) -> None:
        study, draft = self.shell.study, self.draft
        run = [] if draft.is_new else real_sessions(study, draft.name)
        if run and self.has_changes:
            before, after = self._in_full(self.stored), self._in_full(self.values)
            InUseDialog(self.shell, draft, len(run), changes_between(before, after, self.model))
        else:
            save_protocol(self.shell, draft)

    def _in_full(self, values: dict) -> dict:
        """Return the values with their defaults filled in, unless they have mistakes."""
        try:
            return parse_protocol(values, self.path).model_dump(mode="json")
        except ValueError:
            return values


def _minutes(lengths_s: tuple[float, float]) -> str:
    minutes = sorted({max(round(length_s / 60), 1) for length_s in lengths_s})
    return f"{' to '.join(map(str, minutes))} min"
