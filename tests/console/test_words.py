"""No sentence that can reach the console names a key, an option or a command.

Every view that a test looks at is checked as well; see `Driver.look`.
"""

import ast
import re
from pathlib import Path

import labapp
from labapp.console.study.participant_dialogs import DropOutDialog
from labapp.controls import FIELD_NAMES, FRONT_END_VARIABLE, MENU_ENTRIES
from tests.console.jargon import internal_names, words_on

PACKAGE = Path(labapp.__file__).parent
SHOWN = (
    "acquire",
    "console",
    "exchange",
    "formats",
    "link",
    "present",
    "run",
    "store",
    "study",
    "workflows",
)
# The console classifies no foreign table, and a dataset's README is a file.
NOT_SWEPT = ("cli/", "analysis/feature_columns", "exchange/bids/dataset")
# Names of what is for the command line or a file, or tells how to install.
NOT_SHOWN = re.compile(
    r"as_typed|TEMPLATE|EXAMPLE|_PLAIN_START|_check_display|reinstall$"
    r"|^(?-i:arguments|_INTRODUCTION|with_kept_choices)$",
    re.I,
)
# These functions of `labapp.controls` put the console's words in place of the command line's.
KNOWN_TO_THE_CONSOLE = {"command": MENU_ENTRIES, "option": FIELD_NAMES}


def name_of(node):
    named = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "func", node)
    return ast.unparse(named) if named is not node else getattr(node, "name", None) or ""


def is_control(node):
    return isinstance(node, ast.Call) and name_of(node) in KNOWN_TO_THE_CONSOLE


def sentences_in(path):
    """Yield every text of a package in SHOWN, and any other's errors. Values become “…”."""
    tree = ast.parse(path.read_text("utf-8"))
    is_shown = path.relative_to(PACKAGE).parts[0] in SHOWN
    waiting = [tree] if is_shown else [n for n in ast.walk(tree) if isinstance(n, ast.Raise)]
    while waiting:
        node = waiting.pop()
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else "…" for p in node.values)
            waiting += (n for n in ast.walk(node) if is_control(n))
        elif is_control(node):
            name = getattr(node.args[0], "value", None)
            if isinstance(name, str) and name not in KNOWN_TO_THE_CONSOLE[name_of(node)]:
                yield f"`{name}` has no place in the console"
        elif isinstance(node, ast.IfExp | ast.If) and ast.unparse(node.test) == "in_console()":
            waiting += node.body if isinstance(node, ast.If) else [node.body]
        elif isinstance(node, ast.Constant):
            yield str(node.value)
        elif isinstance(node, ast.Call) and name_of(node) == "OptionError":
            waiting.append(node.args[0])
        elif not (is_docstring or NOT_SHOWN.search(name_of(node))):
            waiting += ast.iter_child_nodes(node)


def test_no_message_has_an_internal_name():
    paths = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    sentences = [
        (name, sentence)
        for name, path in paths.items()
        if not name.startswith(NOT_SWEPT)
        for sentence in sentences_in(path)
        if " " in sentence.strip()
    ]
    assert len(sentences) > 1000
    found = [
        f"{name}: {internal_names(said)} in {said}"
        for name, said in sentences
        if internal_names(said)
    ]
    assert not found, "\n".join(found)


def test_the_sweep_knows_an_internal_name():
    said = "cor, texts.consent, MPNOTINNET, --speed, `labapp run` and rate_hz, but {keys.stop}"
    assert len(internal_names(said)) == 6


def test_messages_name_only_menu_entries_and_fields_that_exist(console, study):
    lab = console(study.root)
    places = {
        f"{menu.text()} ▸ {entry.text()}".replace("&", "").rstrip("…")
        for menu in lab.window.menuBar().actions()
        for entry in menu.menu().actions()
    }
    assert set(MENU_ENTRIES.values()) <= places
    words = words_on(lab.form("System check"))
    lab.press("Cancel")
    dialog = lab.form("Import a recording")
    for at in range(dialog.tabs.count()):
        dialog.tabs.setCurrentIndex(at)
        words += f"\n{dialog.tabs.tabText(at)}\n{words_on(dialog)}"
    assert [name for name in FIELD_NAMES.values() if name not in words.replace("&", "")] == []


def test_a_worker_names_menu_entries_once_the_console_is_open(console, study, monkeypatch):
    monkeypatch.delenv(FRONT_END_VARIABLE)
    lab = console(study.root)
    DropOutDialog(lab.window, "P09")
    lab.press("Record")
    assert "“Study ▸ Participants” lists them" in lab.wait(lab.problem)
