"""The manual agrees with the code, and its links lead somewhere."""

import re
import shlex
import tomllib
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest
from reference_pages import generated_pages
from typer.main import get_command

from labapp.cli import app
from labapp.manual.html_pages import parse_page, side_list, write_site
from labapp.manual.markdown_files import ROOT, pages, pictures
from labapp.study.participant_fields import StudyFields
from labapp.study.protocol import Protocol
from labapp.study.rig import Rig

MARKDOWN_FILES = [
    *(ROOT / page for page in pages().values()),
    *(ROOT / folder / "README.md" for folder in (".", "sessions", "stimuli_manifest")),
]
GUIDE = ("index", "install", "first-study", "session-day", "results")
MOST_WORDS_IN_THE_GUIDE = 4000  # twenty minutes of reading


class WebPage(HTMLParser):
    """The anchors of an HTML file, and the addresses of its links and pictures."""

    def __init__(self, file):
        super().__init__()
        self.anchors, self.addresses = set(), []
        self.feed(file.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.anchors |= {value for name, value in attributes if name == "id"}
        self.addresses += [value for name, value in attributes if name in ("href", "src")]


def broken_links(addresses, anchors):
    """Both arguments have an entry for each page's file."""
    broken = []
    for file, of_page in addresses.items():
        for address in map(urlsplit, of_page):
            target = (file.parent / unquote(address.path)).resolve() if address.path else file
            has_anchor = not address.fragment or address.fragment in anchors.get(target, ())
            if not address.scheme and not (target.is_file() and has_anchor):
                broken.append(f"{file.name}: {address.geturl()}")
    return broken


def code_blocks(*languages):
    for file in MARKDOWN_FILES:
        if file.parent.name != "reference":
            fences = (token for token in parse_page(file) if token.type == "fence")
            yield from (fence.content for fence in fences if fence.info in languages)


def test_the_generated_pages_are_up_to_date():
    generated = generated_pages()
    for path, text in generated.items():
        assert (ROOT / path).read_text("utf-8") == text, "Run: python scripts/launch.py reference"
    assert len(generated) == len(list(ROOT.glob("docs/reference/*")))


def test_every_link_anchor_and_picture_in_the_markdown_resolves():
    addresses, anchors = {}, {}
    for file in MARKDOWN_FILES:
        tokens = parse_page(file)
        inline = [child for token in tokens for child in token.children or ()]
        anchors[file] = {token.attrGet("id") for token in tokens}
        found = (child.attrGet("href") or child.attrGet("src") for child in inline)
        addresses[file] = [address for address in found if address]
    assert broken_links(addresses, anchors) == []
    shown = {address.rpartition("/")[2] for of_page in addresses.values() for address in of_page}
    assert {picture.name for picture in pictures()} <= shown


def test_every_link_anchor_and_picture_in_the_web_pages_resolves(tmp_path):
    write_site(tmp_path)
    site = {file.resolve(): WebPage(file) for file in tmp_path.rglob("*.html")}
    addresses = {file: page.addresses for file, page in site.items()}
    assert len(site) == len(pages()) and all(addresses.values())
    assert broken_links(addresses, {file: page.anchors for file, page in site.items()}) == []


def test_every_page_has_its_own_name_and_is_in_the_side_list():
    listed = [link.target for links in side_list().values() for link in links]
    files = [ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")]
    expected = [file.relative_to(ROOT).with_suffix(".html").as_posix() for file in files]
    assert sorted([*listed, "docs/index.html"]) == sorted(expected)
    assert len(pages()) == len(files)


def test_the_guide_stays_short():
    text = " ".join((ROOT / pages()[name]).read_text("utf-8") for name in GUIDE)
    assert len(text.split()) <= MOST_WORDS_IN_THE_GUIDE


def test_the_example_commands_and_their_options_exist():
    lines = [line for block in code_blocks("", "sh") for line in block.splitlines()]
    examples = [shlex.split(line, comments=True) for line in lines if line.startswith("labapp ")]
    assert examples
    for _, *words in examples:
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        options = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= options


@pytest.mark.parametrize("example", [*code_blocks("toml")], ids=lambda text: text.split()[0])
def test_the_example_settings_are_accepted(example):
    values = tomllib.loads(example)
    protocol = tomllib.loads((ROOT / "protocols/picture-ratings.toml").read_text("utf-8"))
    if "setups" in values:
        Rig.model_validate(values)
    elif "participant" in values:
        StudyFields.model_validate(values)
    elif "sounds" in values:
        protocol["trial"][1] |= values
        Protocol.model_validate(protocol)
    else:
        Protocol.model_validate(values if "title" in values else protocol | values)


def test_every_menu_entry_that_is_named_exists():
    source = "".join(file.read_text("utf-8") for file in ROOT.glob("labapp/console/**/*.py"))
    captions = set(re.findall(r'"([A-Z][^"…\n]*)…?"', source.replace("&", "")))
    text = " ".join(" ".join(file.read_text("utf-8").split()) for file in MARKDOWN_FILES)
    entries = set(re.findall(r"\*\*\w+ ▸ ([^*]+)\*\*", text))
    assert entries and entries <= captions
