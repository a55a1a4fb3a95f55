"""Starting a new protocol, and saving one."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtWidgets import QListWidget

from labapp.console.parts.dialogs import Dialog, Notice
from labapp.console.parts.form_fields import line_edit, typed_list
from labapp.console.parts.shell import Shell
from labapp.console.parts.task_dialogs import TaskDialog, WaitingDialog
from labapp.console.parts.widgets import STRETCH, Label, button, form, row
from labapp.console.work import protocol_tasks
from labapp.wording import counted
from labapp.workflows import protocol_editing as editing
from labapp.workflows.protocol_editing import Draft


class NewProtocolDialog(Dialog):
    help_page = "protocols"

    def __init__(self, shell: Shell, then: Callable[[Draft], object]) -> None:
        super().__init__(shell, "New protocol", "Continue")
        study, self._then = shell.study, then
        self.name = line_edit("such as: Food pictures")
        self.conditions = line_edit("such as: sweet, savoury")

        def plain(name: str) -> Draft:
            return editing.plain_draft(study, name, typed_list(self.conditions))

        def copied(original: str, name: str) -> Draft:
            return editing.copy_of(study, editing.open_draft(study, original), name)

        self._starts: dict[str, Callable[[str], Draft]] = {
            "A plain start: a cross, a picture and a blank": plain
        }
        for template, caption in editing.templates().items():
            self._starts[caption] = partial(editing.template_draft, study, template=template)
        for name in editing.own_protocols(study):
            self._starts[f"A copy of {name}"] = partial(copied, name)
        self.start = QListWidget()
        self.start.setSpacing(2)
        self.start.addItems(self._starts)
        self.start.setCurrentRow(0)
        self.start.setFixedHeight(230)
        self.start.currentRowChanged.connect(lambda at: self.conditions.setEnabled(at == 0))
        about = ("&Name", self.name), ("&Conditions", self.conditions)
        self.present(form(*about, ("&Start from", self.start)), width=620)
        self.name.setFocus()

    def submit(self) -> None:
        draft = list(self._starts.values())[self.start.currentRow()](self.name.text())
        self.accept()
        self._then(draft)


def save_protocol(shell: Shell, draft: Draft) -> None:
    task = partial(protocol_tasks.save_protocol, shell.study, draft, False)
    WaitingDialog(shell, "Saving the protocol", task, partial(_saved, shell, draft.name))


def _saved(shell: Shell, name: str, warning: str) -> None:
    shell.choose_protocol(name)
    if warning:
        Notice(shell, "Saved, but no session can start yet", warning)


class InUseDialog(TaskDialog):
    """Warns that a changed protocol has real sessions. Enter saves a copy, which is safe."""

    def __init__(self, shell: Shell, draft: Draft, session_count: int, changes: str) -> None:
        super().__init__(shell, f"{draft.name} is in use", "Save as a copy")
        self._draft = draft
        self.name = line_edit(text=f"{draft.name}-2")
        text = (
            f"It has {counted(session_count, 'real session')}. Each keeps the protocol that it was "
            "run with, so later sessions would differ from them and be analysed with them. A "
            "change of the scoring or the planned analysis applies to them all."
        )
        in_place = button(f"Change {draft.name} all the same", partial(self._save, draft), "danger")
        self.present(
            Label(text),
            Label(f"Your changes: {changes or 'none that matter to a session'}.", "muted"),
            form(("&Name of the copy", self.name)),
            row(in_place, STRETCH),
            width=620,
        )
        self.name.setFocus()

    def submit(self) -> None:
        self._save(editing.copy_of(self.shell.study, self._draft, self.name.text()))

    def _save(self, draft: Draft) -> None:
        task = partial(protocol_tasks.save_protocol, self.shell.study, draft, True)
        self.work(task, partial(_saved, self.shell, draft.name))
