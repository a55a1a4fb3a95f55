"""Help opens the offline manual at the page for what is on the screen."""

import re
from pathlib import Path

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtTest import QTest

import labapp.console
from labapp.console.parts.result_page import ResultPage
from labapp.console.parts.view import View
from labapp.console.session.arrival_page import ArrivalPage
from labapp.console.session.check_page import CheckPage
from labapp.console.session.run_page import RunPage
from labapp.manual import page_file, page_names


@pytest.fixture
def opened(monkeypatch, tmp_path):
    """The files that the console has asked the desktop to open."""
    files = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(
        QDesktopServices, "openUrl", lambda url: not files.append(Path(url.toLocalFile()))
    )
    return files


def press_f1(lab):
    window = (lab.dialogs() or [lab.window])[-1]
    # Asked again and again, because the participant's window takes the focus when it opens.
    lab.wait(lambda: window.isActiveWindow() or window.activateWindow())
    QTest.keyClick(window.focusWidget() or window, Qt.Key.Key_F1)


def views(base=View):
    for view in base.__subclasses__():
        yield from (view, *views(view))


def test_every_view_has_a_page_of_its_own_and_every_page_exists():
    without = {view.__name__ for view in views() if "help_page" not in vars(view)}
    assert without == {"EditorPage", "ResultPage"}  # a base class, and one that its task tells
    sources = Path(labapp.console.__file__).parent.rglob("*.py")
    code = "".join(path.read_text("utf-8") for path in sources)
    named = set(re.findall(r'help_page(?:: str)? ?= ?"([^"]+)"', code, re.IGNORECASE))
    assert len(named) >= 10 and named <= set(page_names())


def test_f1_opens_the_page_of_the_view_or_dialog(console, study, opened):
    lab = console(study.root)
    press_f1(lab)
    assert opened == [page_file("first-study")]
    assert str(opened[0]) in lab.window.statusBar().currentMessage()  # in case no browser starts
    pages = {
        "Protocol": "protocols",
        "Rig": "hardware",
        "Stimuli": "stimuli",
        "Import a recording": "import-export",
    }
    for entry, page in pages.items():
        opened.clear()
        lab.menu(entry)
        press_f1(lab)
        assert opened == [page_file(page)]
        lab.press("Cancel")
    lab.menu("Save a problem report")
    lab.page(ResultPage)
    press_f1(lab)
    lab.menu("Session checklist to print")
    assert opened[1:] == [page_file("index"), page_file("checklist")]


def test_an_editor_leaves_only_the_manual_in_the_menus(console, study):
    lab = console(study.root)
    lab.menu("Rig")
    enabled = [name for name, entry in lab.window.entries.items() if entry.isEnabled()]
    assert enabled == ["Help on this view", "Manual", "Session checklist to print"]
    (menu,) = (action.menu() for action in lab.window.menuBar().actions() if action.isEnabled())
    menu.popup(lab.window.pos())
    lab.look("help-menu", menu)
    menu.close()


def test_without_a_browser_a_dialog_says_where_the_page_is(console, study, opened, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: False)
    lab = console(study.root)
    lab.form("Stimuli")
    lab.press("Help")
    assert str(page_file("stimuli")) in lab.problem()


def test_no_key_opens_a_browser_during_a_run(console, brief_study, opened):
    lab = console(brief_study.root)
    lab.menu("Rehearse")
    lab.rehearse(trials=2, speed=1, autopilot=False)
    lab.page(ArrivalPage)
    press_f1(lab)
    assert opened == [page_file("session-day")]
    lab.press("Check the signals")
    page = lab.page(CheckPage)
    assert not page.begin_button.isEnabled()  # until the first verdict
    press_f1(lab)
    lab.press("Begin")
    lab.page(RunPage)
    press_f1(lab)
    assert not lab.window.close()  # This asks a question, in a dialog that gets the keys.
    press_f1(lab)
    assert len(opened) == 1
