"""Study ▸ Fields and daily questions: the editor of what is noted about each person and day."""

from labapp.console.forms.editor_page import EditorPage
from labapp.console.forms.section_list import Entry
from labapp.console.forms.slot import FormHints
from labapp.console.parts.shell import Shell
from labapp.study.participant_fields import StudyFields
from labapp.study.shapes import settings_of
from labapp.workflows.settings_files import save_values, stored_values

_NOTE = (
    "A field's name is also its column's name in the tables. If you rename a field, the values "
    "noted so far stay under the old name."
)


class FieldsPage(EditorPage):
    help_page = "first-study"

    def __init__(self, shell: Shell) -> None:
        path, title = shell.study.fields_file, "Fields and daily questions"
        super().__init__(shell, title, path, StudyFields, stored_values(path), FormHints())
        self.subtitle.setText("Such as age or group, and sleep or caffeine.")
        self.present()

    def entries(self) -> list[Entry]:
        settings = settings_of(StudyFields).items()
        return [Entry(table.title, (), StudyFields, (key,), note=_NOTE) for key, table in settings]

    def save(self) -> None:
        save_values(self.shell.study.fields_file, StudyFields, self.stored, self.values)
        self.shell.go_home()
