"""Turning the manual's Markdown into web pages that link to each other."""

import posixpath
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from jinja2 import Template
from markdown_it import MarkdownIt
from markdown_it.token import Token

from labapp.manual.markdown_files import PACKAGE, ROOT, pages, pictures

_MARKDOWN = MarkdownIt().enable("table")
_TICK_BOX = "[ ] "


@dataclass(frozen=True)
class PageLink:
    """An entry of the side list. `target` is an anchor, or a file relative to the site's folder."""

    title: str
    target: str


def write_site(folder: Path) -> None:
    """Write every page and picture into `folder`, laid out as they are in the repository."""
    template = Template((PACKAGE / "page.html").read_text("utf-8"), autoescape=True)
    style = (PACKAGE / "manual.css").read_text("utf-8")
    groups = side_list()
    for name, source in pages().items():
        tokens = parse_page(ROOT / source)
        _link_to_html(tokens)
        _mark_tick_boxes(tokens)
        target = source.with_suffix(".html")
        page = template.render(
            name=name,
            title=_headings(tokens, "h1")[0].title,
            sections=_headings(tokens, "h2"),
            groups=groups,
            target=target.as_posix(),
            to_top="../" * len(source.parent.parts),
            style=style,
            body=_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}),
        )
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        (folder / target).write_text(page, encoding="utf-8")
    for picture in pictures():
        (folder / picture).parent.mkdir(exist_ok=True)
        shutil.copyfile(ROOT / picture, folder / picture)


def parse_page(file: Path) -> list[Token]:
    """Parse a Markdown file, and give its headings the anchors that GitHub gives them."""
    tokens = _MARKDOWN.parse(file.read_text("utf-8"))
    uses: Counter[str] = Counter()
    for opening, content in pairwise(tokens):
        if opening.type == "heading_open":
            anchor = re.sub(r"[^\w -]", "", _plain_text(content).lower()).replace(" ", "-")
            opening.attrSet("id", f"{anchor}-{uses[anchor]}" if uses[anchor] else anchor)
            uses[anchor] += 1
    return tokens


def side_list() -> dict[str, list[PageLink]]:
    """Return the pages by group: the links that begin the index's table rows, by heading."""
    tokens = parse_page(ROOT / pages()["index"])
    _link_to_html(tokens)
    groups: dict[str, list[PageLink]] = {}
    heading = ""
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = _plain_text(tokens[place + 1])
        elif token.type == "td_open" and tokens[place - 1].type == "tr_open":
            cell = tokens[place + 1]
            if cell.children and (address := cell.children[0].attrGet("href")):
                link = PageLink(_plain_text(cell), posixpath.normpath(f"docs/{address}"))
                groups.setdefault(heading, []).append(link)
    return groups


def _plain_text(inline: Token) -> str:
    return "".join(child.content for child in inline.children or ())


def _headings(tokens: list[Token], tag: str) -> list[PageLink]:
    return [
        PageLink(_plain_text(content), f"#{opening.attrGet('id')}")
        for opening, content in pairwise(tokens)
        if opening.type == "heading_open" and opening.tag == tag
    ]


def _link_to_html(tokens: list[Token]) -> None:
    """Make each link to a Markdown page lead to its HTML file."""
    for child in (child for token in tokens for child in token.children or ()):
        address = urlsplit(str(child.attrGet("href") or ""))
        if not address.scheme and address.path.endswith(".md"):
            path = address.path.removesuffix(".md") + ".html"
            child.attrSet("href", address._replace(path=path).geturl())


def _mark_tick_boxes(tokens: list[Token]) -> None:
    """Give a list item that starts with `[ ]` a box to tick, as GitHub does."""
    for item, content in zip(tokens, tokens[2:], strict=False):
        if item.type == "list_item_open" and content.children:
            first = content.children[0]
            if first.content.startswith(_TICK_BOX):
                first.content = first.content.removeprefix(_TICK_BOX)
                item.attrSet("class", "tick")
