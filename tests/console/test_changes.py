"""The console changes a study only through `labapp.workflows`."""

import ast
import inspect
from importlib import import_module
from pathlib import Path

import labapp.console

CONSOLE = Path(labapp.console.__file__).parent
FREE_TO_USE = tuple(
    f"labapp.{name}" for name in ("console", "workflows", "controls", "errors", "roles", "wording")
)
# The functions of other packages that the console may import. None of them writes to a study. Add
# one only if that is true of it too; otherwise call it from a workflow.
READERS = {
    *("backup_of", "can_resume", "changes_between", "check_model", "chosen_monitor", "image_of"),
    *("in_words", "is_excluded", "is_rehearsal_source", "judge_reading", "load_fields"),
    *("load_protocol", "load_rig", "model_of", "monitors", "named_values", "page_file"),
    *("parse_protocol", "place_of", "read_origin", "read_record", "read_signals", "settings_of"),
    *("silent", "tag_of", "term_for", "title_of", "value_at", "values_of", "protocol_in_use"),
}
WRITING_METHODS = {
    *("write_text", "write_bytes", "mkdir", "rmdir", "rename", "unlink", "touch", "rmtree"),
    *("create", "ensure_id", "write_briefing", "begin"),
}
# The console's own log, and an empty folder for the file manager to show.
OWN_WRITES = {("work/log.py", "mkdir"), ("work/log.py", "open"), ("main_window.py", "mkdir")}


def outside_functions(tree):
    """Yield the functions and whole modules that are imported from labapp's lower packages."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.startswith("labapp"))
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("labapp"):
            for alias in node.names:
                if not f"{node.module}.{alias.name}".startswith(FREE_TO_USE):
                    value = getattr(import_module(node.module), alias.name, None)
                    is_code = callable(value) and inspect.isfunction(inspect.unwrap(value))
                    if is_code or value is None or inspect.ismodule(value):
                        yield alias.name


def writing_calls(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            called = ast.unparse(node.func)
            method = called.rpartition(".")[2]
            opens_a_file = method == "open" and called != "Study.open" and node.args
            if called in ("Run", "Run.start"):
                yield called
            elif opens_a_file or ("." in called and method in WRITING_METHODS):
                yield method


def trees():
    for path in CONSOLE.rglob("*.py"):
        yield path.relative_to(CONSOLE).as_posix(), ast.parse(path.read_text("utf-8"))


def test_the_console_imports_only_readers_from_below_the_workflows():
    assert {name for _, tree in trees() for name in outside_functions(tree)} == READERS


def test_the_console_writes_no_file_and_starts_no_run_itself():
    assert {(file, call) for file, tree in trees() for call in writing_calls(tree)} == OWN_WRITES


def test_a_direct_change_would_be_noticed():
    tree = ast.parse(
        "from labapp.store.after_recording import update_record\n"
        "from labapp import files\n"
        "Run.start(briefing); study.rig_file.rename(kept)"
    )
    assert set(outside_functions(tree)) == {"update_record", "files"}
    assert set(writing_calls(tree)) == {"Run.start", "rename"}
