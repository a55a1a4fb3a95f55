"""The real window, driven by clicks and keys. CONSOLE_SCREENSHOTS=DIR keeps a picture of each."""

import os
import sys
from pathlib import Path

import pytest
import tomlkit
from PyQt6.QtCore import QSettings, Qt
from PyQt6.QtWidgets import QAbstractButton, QComboBox, QDialog, QLabel, QScrollArea

from labapp.console.app import show_window
from labapp.console.study.home import HomePage
from labapp.console.work.log import LOG_FILE, log_folder
from labapp.controls import CONSOLE, FRONT_END_VARIABLE
from labapp.link.run_folder import active_run_folders
from labapp.run.handle import Run
from tests.console.hands import Hands
from tests.console.jargon import internal_names, words_on

PATIENCE_MS = 150_000


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.hands = Hands(self)

    def wait(self, condition):
        try:
            self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)
        except self.qtbot.TimeoutError:
            pytest.fail(f"Still waiting. The window says:\n{self.text()}")
        return condition()

    def page(self, kind):
        self.wait(lambda: isinstance(self.window.page, kind) or self.problem())
        assert isinstance(self.window.page, kind), self.problem()
        self.wait(self.window.page.isVisible)
        return self.window.page

    def home(self):
        self.page(HomePage)
        self.wait(lambda: self.window.page.is_loaded and not self.window.worker.is_busy)
        return self.window.page

    def dialogs(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

    def dialog(self):
        return self.wait(self.dialogs)[-1]

    def problem(self):
        return " ".join(dialog.problem.text() for dialog in self.dialogs()).strip()

    def menu(self, name):
        assert self.window.entries[name].isEnabled()
        self.window.entries[name].trigger()

    def form(self, name):
        self.menu(name)
        return self.dialog()

    def press(self, text):
        """Click the button that starts with this text, in the topmost dialog or else the view."""
        scope = (self.dialogs() or [self.window.page])[-1]
        buttons = scope.findChildren(QAbstractButton)
        button = next(b for b in buttons if b.text().replace("&", "").startswith(text))
        self.wait(button.isEnabled)
        if button.isCheckable():
            button.click()
        else:
            self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def type(self, edit, text):
        edit.clear()
        edit.insert(str(text))

    def text(self):
        return "\n".join(x.text() for x in self.window.findChildren(QLabel) if x.isVisible())

    def see(self, words):
        self.wait(lambda: words in self.text())

    def look(self, name, shown=None):
        """Every view and dialog must fit a small screen, and show no internal name."""
        shown = shown or (self.dialogs() or [self.window])[-1]
        self.qtbot.wait(50)
        if folder := os.environ.get("CONSOLE_SCREENSHOTS"):
            shown.grab().save(str(Path(folder) / f"{name}.png"))
        assert shown.width() <= 1366 and shown.height() <= 700
        for area in shown.findChildren(QScrollArea):
            assert not area.isVisible() or area.widget().width() <= area.viewport().width()
        assert not internal_names(words_on(shown))

    def settle(self):
        """Until an editor has checked what was typed, and its preview has come."""
        self.window.page.check()
        self.wait(lambda: not self.window.worker.is_busy)

    def choose_protocol(self, name):
        box = self.window.page.findChild(QComboBox)
        box.setCurrentText(name)
        box.activated.emit(box.currentIndex())

    def rehearse(self, trials=None, speed=20, autopilot=True):
        """Fill in the open start dialog, and go on to the arrival form."""
        dialog = self.dialog()
        dialog.source.setCurrentIndex(dialog.source.findData("simulated"))
        dialog.trials.setValue(trials or 0)
        dialog.speed.setValue(speed)
        dialog.autopilot.setChecked(autopilot)
        dialog.windowed.setChecked(True)
        self.look("start")
        self.press("Continue")
        self.wait(lambda: not self.dialogs() or self.problem())
        assert not self.problem()


@pytest.fixture
def console(qtbot, qapp, tmp_path, monkeypatch):
    """Opens a window on a folder. A traceback in the log fails the test, unless it is removed."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "ini"))
    monkeypatch.setattr("labapp.console.work.log._study_logs", tmp_path / "logs")
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setenv(FRONT_END_VARIABLE, CONSOLE)
    windows = []

    def open_on(folder):
        windows.append(show_window(qapp, folder))
        return Driver(qtbot, windows[-1])

    yield open_on
    for window in windows:
        for run_folder in active_run_folders(window.opened) if window.opened else ():
            run = Run(run_folder)
            run.stop()
            run.wait(timeout_s=60)
        window.page.may_close = lambda: True
        window.close()
        window.deleteLater()
    log = log_folder() / LOG_FILE
    assert not log.exists(), log.read_text(encoding="utf-8")


@pytest.fixture
def brief_study(study):
    """Sessions without the long rest and the practice."""
    for path in study.protocols.glob("*.toml"):
        document = tomlkit.parse(path.read_text(encoding="utf-8"))
        document.get("timing", {})["rest_s"] = document["design"]["practice_trials"] = 0
        path.write_text(tomlkit.dumps(document), encoding="utf-8")
    return study
