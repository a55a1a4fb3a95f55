"""A virtual X display of one's own, with a keyboard and a mouse."""

import os
import shutil
import struct
import subprocess
from contextlib import closing

import numpy as np
import pytest
from PIL import ImageGrab


class Desktop:
    """An Xvfb server. Keys go to a whole display, so each test starts its own."""

    def __init__(self, size=(1024, 576)):
        if not (shutil.which("Xvfb") and shutil.which("xdotool")):
            pytest.skip("needs Xvfb and xdotool")
        from Xlib.display import Display

        self.size = size
        screen = f"{size[0]}x{size[1]}x24"
        command = f"Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 {screen}".split()
        self._server = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        self.name = f":{self._server.stdout.readline().strip()}"
        self._x = Display(self.name)

    def xdotool(self, *arguments):
        environment = os.environ | {"DISPLAY": self.name}
        command = ["xdotool", *map(str, arguments)]
        return subprocess.check_output(command, env=environment, text=True)

    def press(self, *keys):
        """Press keys, each given by its name, or by its key code as a number."""
        self.xdotool("key", "--delay", 0, *keys)

    def click(self, x_share, y_share):
        x, y = round(x_share * self.size[0]), round(y_share * self.size[1])
        self.xdotool("mousemove", x, y, "click", 1)

    def use_layout(self, layout):
        subprocess.run(["setxkbmap", "-display", self.name, layout], check=True)

    def split_in_two(self):
        """Split the display into the monitors "Booth" at the left and "Desk", the main one."""
        from Xlib.protocol import rq

        class SetMonitor(rq.Request):
            """python-xlib's own cannot pack its arguments."""

            _request = rq.Struct(
                rq.Card8("opcode"), rq.Opcode(43), rq.RequestLength(), rq.Binary("body")
            )

        root, (width, height) = self._x.screen().root, self.size
        opcode = self._x.query_extension("RANDR").major_opcode
        output = root.xrandr_get_screen_resources().outputs[0]
        for is_main, name in enumerate(("Booth", "Desk")):
            named = (root.id, self._x.intern_atom(name), is_main, False, is_main)
            place = (is_main * width // 2, 0, width // 2, height, width // 8, height // 4)
            # The main one takes the real output, whose own monitor then goes.
            body = struct.pack(f"II??HhhHHII{is_main}I", *named, *place, *[output] * is_main)
            SetMonitor(display=self._x.display, opcode=opcode, body=body)
        self._x.sync()

    def screenshot(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.name))

    def focus_another_window(self):
        """Give the keyboard to a new window, as if another program had taken it."""
        from Xlib import X

        root = self._x.screen().root
        window = root.create_window(0, 0, 5, 5, 0, X.CopyFromParent, event_mask=X.KeyPressMask)
        window.map()
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        self._x.sync()

    def cover(self):
        """Put a new window in front of all others without taking the keyboard, and return it."""
        from Xlib import X

        window = self._x.screen().root.create_window(0, 0, *self.size, 0, X.CopyFromParent)
        window.map()
        self._x.sync()
        return window

    def uncover(self, window):
        window.destroy()
        self._x.sync()

    def start_screen_saver(self):
        from Xlib import X

        self._x.force_screen_saver(X.ScreenSaverActive)
        self._x.sync()

    def is_screen_saver_on(self):
        return self._x.screen().root.screensaver_query_info().state == 1

    def insists_on_its_place(self, title):
        """Whether a window tells the window manager to keep it on its own screen."""
        from Xlib.Xutil import USPosition

        return bool(self._window_named(title).get_wm_normal_hints().flags & USPosition)

    def _window_named(self, title):
        number = int(self.xdotool("search", "--name", title))
        return self._x.create_resource_object("window", number)

    def close_window(self, title):
        """Send what a window manager sends when the close button is pressed."""
        from Xlib.protocol.event import ClientMessage

        window, atom = self._window_named(title), self._x.intern_atom
        data = (32, [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0])
        window.send_event(ClientMessage(window=window, client_type=atom("WM_PROTOCOLS"), data=data))
        self._x.sync()

    def close(self):
        with closing(self._server.stdout):
            self._x.close()
            self._server.terminate()
            self._server.wait()
