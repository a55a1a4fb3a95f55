"""What the command line says about itself."""

import webbrowser
from importlib.metadata import version

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from labapp.cli import app
from labapp.controls import CONSOLE, FRONT_END_VARIABLE
from labapp.manual import page_file


def help_texts(command, path="labapp"):
    yield path, command.help
    for parameter in command.params:
        yield f"{path} {parameter.name}", parameter.help
    for name, inner in getattr(command, "commands", {}).items():
        yield from help_texts(inner, f"{path} {name}")


def test_every_command_option_and_argument_is_explained_in_a_sentence():
    texts = dict(help_texts(get_command(app)))
    assert "labapp stimuli build id_column" in texts
    for place, text in texts.items():
        assert text and text[0].isupper() and text.endswith(".") and len(text.split()) > 3, place


def test_the_version_is_printed(cli):
    assert cli("--version").stdout == f"labapp {version('labapp')}\n"


@pytest.mark.parametrize(("arguments", "page"), [([], "index"), (["checklist"], "checklist")])
@pytest.mark.parametrize("has_browser", [True, False])
def test_the_manual_is_opened_and_its_path_printed(monkeypatch, arguments, page, has_browser):
    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.append(url) or has_browser)
    result = CliRunner().invoke(app, ["manual", *arguments])
    assert (result.exit_code, result.stdout) == (0, f"{page_file(page)}\n")
    assert opened == [page_file(page).as_uri()]
    assert ("by hand" in result.stderr) != has_browser


def test_an_unknown_page_is_refused_with_the_real_ones(cli):
    assert "session-day" in cli("manual", "nothing", fails=True).stderr


def test_a_command_names_commands_even_if_the_console_opened_its_terminal(cli, monkeypatch):
    monkeypatch.setenv(FRONT_END_VARIABLE, CONSOLE)
    assert "`labapp sessions`" in cli("participant", "P09", fails=True).stderr
