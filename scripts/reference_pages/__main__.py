"""`launch.py reference`: write the generated pages into docs/reference/."""

from launch import ROOT

from labapp.files import write_text
from reference_pages import generated_pages

for path, text in generated_pages().items():
    write_text(ROOT / path, text)
