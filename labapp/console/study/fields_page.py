"""Study ▸ Fields and daily questions: what the study notes of each participant, and each day."""

from labapp.console.forms.editor_page import EditorPage
from labapp.console.forms.section_list import Entry
from labapp.console.forms.slot import Hints
from labapp.console.parts.shell import Shell
from labapp.study.participant_fields import StudyFields
from labapp.study.shapes import settings_of
from labapp.workflows.settings_files import save_values, stored_values

_NOTE = (
    "The name is that of its column in the tables. What has been noted so far stays under the "
    "name that it had."
)


class FieldsPage(EditorPage):
    def __init__(self, shell: Shell) -> None:
        path, title = shell.study.fields_file, "Fields and daily questions"
        super().__init__(shell, title, path, StudyFields, stored_values(path), Hints())
        self.subtitle.setText("Such as age or group, and sleep or caffeine.")
        self.present()

    def entries(self) -> list[Entry]:
        settings = settings_of(StudyFields).values()
        return [Entry(each.title, (), StudyFields, (each.key,), note=_NOTE) for each in settings]

    def save(self) -> None:
        save_values(self.shell.study.fields_file, StudyFields, self.stored, self.values)
        self.shell.go_home()
