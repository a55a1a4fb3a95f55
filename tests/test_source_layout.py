"""Rules that keep the source easy to find one's way in."""

import ast
import re
from collections import Counter
from pathlib import Path

import labapp
from labapp.controls import MENU_ENTRIES

PACKAGE = Path(labapp.__file__).parent
TREES = {
    path.relative_to(PACKAGE): ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")
}


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_no_two_modules_or_classes_share_a_name():
    assert repeated(path.stem for path in TREES if not path.stem.startswith("__")) == []
    statements = [node for tree in TREES.values() for node in tree.body]
    assert repeated(node.name for node in statements if isinstance(node, ast.ClassDef)) == []


def test_every_package_says_what_it_offers():
    overviews = {
        path.parent: ast.get_docstring(tree) or ""
        for path, tree in TREES.items()
        if path.stem == "__init__"
    }
    assert [path for path, text in overviews.items() if len(text.splitlines()) < 3] == []


def texts(tree):
    """The string constants that are not docstrings."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [n.value for n in constants if isinstance(n.value, str) and n not in docstrings]


def test_no_words_are_multiplied_by_a_condition():
    assert [
        f"{path}:{node.lineno}"
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
        if isinstance(node.left, ast.Constant | ast.JoinedStr)
        if any(re.search("[a-z]", text) for text in texts(node.left))
    ] == []


def test_messages_name_commands_through_controls_so_that_the_console_can_name_its_menus():
    by_hand = re.compile(f"`labapp ({'|'.join(MENU_ENTRIES)})|in rig.toml")
    never_in_the_console = {"cli", "controls.py", "import_choices.py"}
    assert [
        text
        for path, tree in TREES.items()
        if never_in_the_console.isdisjoint(path.parts)
        for text in texts(tree)
        if by_hand.search(text)
    ] == []
