"""The PsychoPy window: one image at a time, the photodiode's patch, and the input."""

import sys
import time
from collections.abc import Callable

import numpy as np
import pyglet
from psychopy import logging, visual
from pyglet import gl

from labapp.link.briefing import Place
from labapp.present.desktop import Desktop
from labapp.present.keyboard import key_name, mend_keys
from labapp.present.monitors import index_among
from labapp.present.scene import CLOSED, Click, Input, Scene
from labapp.study.rig import Screen

TITLE = "labapp participant"
_WINDOWED_SHARE = 0.7  # of the screen's width and height
_PATCH_SHARE = 0.07  # of the window's height
_DESKTOP_EVERY_S = 0.1


class _Texture:
    """Pixels for an ImageStim, whose own upload copies them four times: too slow for film."""

    def __init__(self) -> None:
        self.colorTexture = gl.GLuint()  # the name by which ImageStim knows a ready texture
        gl.glGenTextures(1, self.colorTexture)

    def fill(self, rgb: np.ndarray) -> None:
        pixels = np.ascontiguousarray(rgb, dtype=np.uint8)
        height, width, _ = pixels.shape
        target = gl.GL_TEXTURE_2D
        gl.glBindTexture(target, self.colorTexture)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        for setting in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(target, setting, gl.GL_LINEAR)
        for setting in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(target, setting, gl.GL_CLAMP_TO_EDGE)
        gl.glTexImage2D(
            target, 0, gl.GL_RGB8, width, height, 0, gl.GL_RGB, gl.GL_UNSIGNED_BYTE, pixels.ctypes
        )
        gl.glBindTexture(target, 0)


class _Image:
    def __init__(self, window: visual.Window) -> None:
        self._texture = _Texture()
        self.stimulus = visual.ImageStim(window, self._texture, size=(2, 2), autoLog=False)

    def fill(self, rgb: np.ndarray, pixel_aspect: float, room: tuple[int, int]) -> None:
        """Load pixels, and size them as large as fits in `room` without distortion."""
        self._texture.fill(rgb)
        shape = np.array([rgb.shape[1] * pixel_aspect, rgb.shape[0]])
        size = 2 * np.round(shape * min(room / shape)) / room
        if not np.allclose(size, self.stimulus.size):
            self.stimulus.size = size


class PsychoPyWindow:
    """The participant's window. Only keys that are pressed in it count.

    If the experimenter has a second screen, the mouse is theirs and clicks are ignored.
    """

    def __init__(self, screen: Screen, windowed: bool, place: Place | None = None) -> None:
        screens = pyglet.canvas.get_display().get_screens()
        number = index_among([(item.x, item.y) for item in screens], screen)
        self.screen_count = len(screens)
        self._window = _open(number, screens[number], windowed, place)
        self._handle = self._window.winHandle
        self.size = (int(self._window.size[0]), int(self._window.size[1]))
        self.scene = Scene()
        self._front, self._back = _Image(self._window), _Image(self._window)
        # The unlit patch covers whatever a practice picture or neutral clip has in that corner.
        colours = {True: "white", False: "black"} if screen.photodiode else {}
        self._patches = {lit: _corner_patch(self._window, item) for lit, item in colours.items()}
        self._has_mouse = not screen.experimenter_screen
        self._desktop = Desktop(self._handle)
        self.is_covered, self.has_keyboard = False, True
        self._desktop_seen_s = 0.0
        self._pointer_is_visible = True
        self._inputs: list[Input] = []
        # PsychoPy's own handlers keep every key for ever, and let the window close unannounced.
        self._handle.on_key_press = self._on_key
        self._handle.on_mouse_press = self._on_click
        self._handle.on_close = lambda: self._inputs.append(CLOSED)
        mend_keys(self._handle)
        if place:
            self._desktop.keep_on_top()
        self.take_keyboard()

    def take_keyboard(self) -> None:
        """Take the keyboard's focus, which the console may have."""
        self._handle.activate()

    def load(self, rgb: np.ndarray, pixel_aspect: float = 1, for_later: bool = False) -> None:
        """Load the image to show. One that is `for_later` stays hidden until `swap`."""
        (self._back if for_later else self._front).fill(rgb, pixel_aspect, self.size)

    def swap(self) -> None:
        self._front, self._back = self._back, self._front

    def flip(self, on_flip: Callable[[], object]) -> None:
        if self.scene.image:
            self._front.stimulus.draw()
        if self._patches:
            self._patches[self.scene.patch].draw()
        self._window.callOnFlip(on_flip)
        self._window.flip()
        wants_pointer = self.scene.pointer and self._has_mouse
        if wants_pointer != self._pointer_is_visible:
            self._pointer_is_visible = wants_pointer
            self._handle.set_mouse_visible(wants_pointer)

    def inputs(self) -> list[Input]:
        """Return the keys and clicks since the last call, however brief they were."""
        self._handle.dispatch_events()
        self._tend_desktop()
        inputs, self._inputs = self._inputs, []
        return inputs

    def close(self) -> None:
        self._window.close()

    def _tend_desktop(self) -> None:
        now_s = time.monotonic()
        if now_s - self._desktop_seen_s > _DESKTOP_EVERY_S:
            self._desktop_seen_s = now_s
            self._desktop.keep_awake()
            self.is_covered = self._desktop.is_covered()
            self.has_keyboard = self._desktop.has_keyboard()

    def _on_key(self, symbol: int, _modifiers: int) -> None:
        self._inputs.append(key_name(pyglet.window.key.symbol_string(symbol)))

    def _on_click(self, x: int, y: int, _button: int, _modifiers: int) -> None:
        if self._has_mouse:
            self._inputs.append(Click(x / self._handle.width, 1 - y / self._handle.height))


def _open(
    number: int, screen: "pyglet.canvas.Screen", windowed: bool, place: Place | None
) -> visual.Window:
    logging.console.setLevel(logging.ERROR)
    if not windowed:
        _insist_on_the_screen()
    share = _WINDOWED_SHARE if windowed else 1
    shares, full_box = place or (0, 0, share, share), (screen.width, screen.height) * 2
    box = [round(part * full) for part, full in zip(shares, full_box, strict=True)]
    return visual.Window(
        box[2:],
        pos=box[:2] if place else None,
        screen=number,
        fullscr=not windowed,
        allowGUI=windowed,
        color="black",
        units="norm",  # Pixels are counted in two ways on a Retina screen.
        title=TITLE,
        checkTiming=False,  # Its check shows a message in English, and falls back to 60 Hz.
        gammaErrorPolicy="ignore",
        autoLog=False,
    )


def _insist_on_the_screen() -> None:
    """Tell X that the user chose the screen, or the window manager would pick its own."""
    if sys.platform == "linux":
        from pyglet.libs.x11 import xlib
        from pyglet.window.xlib import XlibWindow

        show = XlibWindow._map

        def show_in_place(window: XlibWindow) -> None:
            hints = xlib.XSizeHints(xlib.USPosition, window.screen.x, window.screen.y)
            xlib.XSetWMNormalHints(window._x_display, window._window, hints)
            show(window)

        XlibWindow._map = show_in_place


def _corner_patch(window: visual.Window, colour: str) -> visual.Rect:
    size = 2 * _PATCH_SHARE * window.size[1] / window.size
    corner = (1 - size / 2) * (1, -1)
    return visual.Rect(window, size=size, pos=corner, fillColor=colour, autoLog=False)
