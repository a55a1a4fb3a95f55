"""Reading the first chunk of an XDF file that labapp wrote, without loading NumPy."""

from pathlib import Path
from xml.etree import ElementTree

_MOST_BYTES = 2048


def read_file_header(path: Path) -> dict[str, str]:
    """Return the header's fields by name, or nothing if the file's start is damaged."""
    with path.open("rb") as file:
        start = file.read(_MOST_BYTES)
    fields = start.partition(b"<info>")[2].partition(b"</info>")[0]
    try:
        info = ElementTree.fromstring(b"<info>" + fields + b"</info>")
    except ElementTree.ParseError:
        return {}
    return {field.tag: field.text or "" for field in info}
