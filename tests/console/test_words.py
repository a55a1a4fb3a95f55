"""No sentence that can reach the console names a key, an option or a command.

Every view that a test looks at is checked as well; see `Driver.look`.
"""

import ast
import re
from pathlib import Path

import labapp
from labapp.console.importing.import_dialog import ImportDialog
from labapp.console.parts.console_words import in_console_words
from tests.console.jargon import internal_names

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
OF_IMPORTS = ("exchange/", "formats/", "workflows/import", "console/importing/")
# The console classifies no foreign table, and a dataset's README is a file.
NOT_SWEPT = ("cli/", "console/parts/wording", "analysis/columns", "exchange/bids/dataset")
# Names of what is for the command line or a file, or tells how to install.
NOT_SHOWN = re.compile(r"as_typed|TEMPLATE|EXAMPLE|_PLAIN_START|_check_display|reinstall$", re.I)


def name_of(node):
    named = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "func", node)
    return ast.unparse(named) if named is not node else getattr(node, "name", None) or ""


def sentences_in(path):
    """All those of the packages in SHOWN, and any other package's errors. Values become “…”."""
    tree = ast.parse(path.read_text("utf-8"))
    is_shown = path.relative_to(PACKAGE).parts[0] in SHOWN
    waiting = [tree] if is_shown else [n for n in ast.walk(tree) if isinstance(n, ast.Raise)]
    while waiting:
        node = waiting.pop()
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else "…" for p in node.values)
        elif isinstance(node, ast.Constant):
            yield str(node.value)
        elif isinstance(node, ast.Call) and name_of(node) == "OptionError":
            waiting.append(node.args[0])
        elif not (is_docstring or NOT_SHOWN.search(name_of(node))):
            waiting += ast.iter_child_nodes(node)


def test_no_message_has_an_internal_name():
    paths = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    sentences = [
        (name, (ImportDialog.worded if name.startswith(OF_IMPORTS) else in_console_words)(sentence))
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
