"""The manual, as web pages that open without a network.

`page_file(name)` returns the HTML file of one page, for Help and `labapp manual` to open.
`page_names()` lists the names that it takes.

The manual is written in Markdown, in `docs/`, and an installed labapp carries a copy of it.

- `markdown_files` finds the Markdown files and their pictures.
- `html_pages` turns them into linked web pages. The Windows installer uses it too.
- `cached_site` keeps those pages in the user's cache folder, because labapp's own may be read-only.
"""

from labapp.manual.cached_site import page_file
from labapp.manual.markdown_files import page_names

__all__ = ["page_file", "page_names"]
