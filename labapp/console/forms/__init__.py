"""Editors for the settings files (protocol, rig and fields), built from their pydantic models.

`editor_page.EditorPage` is the view to subclass. It has a `section_list` at the left, and beside it
the form of the selected section.

`builder` makes that form from the model, so a new setting needs no code here. It takes a widget
from `editors` for each plain value, and from `repeated` for a list of tables. Every widget reads
and writes one `slot`, which is a place in the file's values.
"""
