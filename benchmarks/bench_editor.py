"""The protocol's editor, and the sheet of stimuli with 1,000 and 10,000 pictures."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.bench_console import Watch, start_qt
from benchmarks.measure import Result
from labapp.console.app import show_window
from labapp.console.main_window import MainWindow
from labapp.console.stimuli.sheet_page import SheetPage
from labapp.study.folder import Study
from labapp.study.stimuli.manifest import SPARE, Stimulus, write_manifest

_CONDITIONS = ("pleasant", "neutral", "unpleasant")


def run(scratch: Path) -> Iterator[Result]:
    app, study = start_qt(scratch), Study.create(scratch / "study")
    window = show_window(app, study.root)
    try:
        window.choose_protocol("picture-startle")
        yield from _editor(window)
        for count in (1000, 10_000):
            _list_pictures(study, scratch / f"pictures-{count}", count)
            yield from _sheet(window, count)
    finally:
        window.page.may_close = lambda: True
        window.close()
        sys.excepthook = sys.__excepthook__


def _editor(window: MainWindow) -> Iterator[Result]:
    watch = Watch()
    watch.for_a_while(0.3)
    watch.during(window.entries["Protocol"].trigger, lambda: window.page.preview)
    page = window.page
    for at in range(page.outline.count()):
        watch.for_a_while(0.1, lambda at=at: page.outline.setCurrentRow(at))
    before, page.values["trial"][1]["seconds"] = page.preview, 7
    after_s = watch.during(page.check, lambda: page.preview not in (None, before))
    yield Result("A changed protocol, checked and previewed", after_s, "s")
    yield watch.result("opening every part of a protocol")
    window.go_home()


def _list_pictures(study: Study, folder: Path, count: int) -> None:
    """JPEG files of 1024 × 768, as IAPS has them."""
    folder.mkdir()
    coarse = np.random.default_rng(0).integers(0, 255, (96, 128, 3), np.uint8)
    Image.fromarray(coarse).resize((1024, 768)).save(first := folder / "first.jpg", quality=90)
    pictures = []
    for number in range(count):
        os.link(first, file := folder / f"{number}.jpg")
        facts = {"description": f"thing {number % 50}", "condition": _CONDITIONS[number % 3]}
        pictures.append(Stimulus(str(number), "1" if number < 36 else SPARE, str(file), **facts))
    write_manifest(study.manifest_file("picture-startle"), pictures)


def _sheet(window: MainWindow, count: int) -> Iterator[Result]:
    watch, name = Watch(), f"{count:,} pictures"

    def is_drawn() -> bool:
        page = window.page
        return isinstance(page, SheetPage) and all(
            map(page.tiles.image_of, page.tiles.stimuli[:18])
        )

    open_s = watch.during(window.entries["Stimuli"].trigger, is_drawn)
    page = window.page
    bar = page.view.verticalScrollBar()
    for place in np.linspace(0, bar.maximum(), 40):
        watch.for_a_while(0.03, lambda place=place: bar.setValue(round(place)))
    page.view.setCurrentIndex(page.tiles.index(20))
    before = page.sheet
    strike_s = watch.during(page.strike_button.click, lambda: page.sheet is not before)
    watch.for_a_while(0.2, lambda: page.word.setText("thing 1"))
    yield Result(f"The sheet of {name}, until its first screen is drawn", open_s, "s")
    yield Result(f"Striking out one of {name}, until it is saved", strike_s, "s")
    yield watch.result(f"scrolling and searching {name}")
    window.go_home()
