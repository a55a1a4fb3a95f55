"""The manual's pages in docs/reference/, which are generated from the code.

`python scripts/launch.py reference` writes them, and a test fails while one is out of date.
"""

from reference_pages.commands_page import commands_page
from reference_pages.keys_pages import protocol_keys_page, rig_keys_page
from reference_pages.measures_page import measures_page
from reference_pages.python_page import python_page

_NOTE = "<!-- Generated from the code. To update it, run: python scripts/launch.py reference -->"
_PAGES = {
    "protocol-keys": protocol_keys_page,
    "rig-keys": rig_keys_page,
    "measures": measures_page,
    "commands": commands_page,
    "python-names": python_page,
}


def generated_pages() -> dict[str, str]:
    """Return each page's Markdown, under its path in the repository."""
    return {
        f"docs/reference/{name}.md": "\n\n".join([_NOTE, *filter(None, blocks())]) + "\n"
        for name, blocks in _PAGES.items()
    }
