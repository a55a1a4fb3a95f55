"""Keeping the window awake and on top, and seeing if it is covered or has lost the keyboard.

PsychoPy offers none of this, so there is a `Desktop` class for each operating system.
"""

import sys
from typing import Any

# The points that are tested for being covered, as shares of the window's width and height.
# A notification in a corner covers none of them.
_SPOTS = [(x, y) for x in (0.25, 0.5, 0.75) for y in (0.25, 0.5, 0.75)]

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _CONTINUOUS, _SYSTEM_REQUIRED, _DISPLAY_REQUIRED = 0x8000_0000, 1, 2
    _ROOT = 2
    _TOPMOST, _SAME_SIZE_AND_PLACE = -1, 3

    class Desktop:
        def __init__(self, window: Any) -> None:
            self._own = window._hwnd
            self._user32, self._kernel32 = ctypes.WinDLL("user32"), ctypes.WinDLL("kernel32")
            self._user32.GetForegroundWindow.restype = ctypes.c_void_p
            self._user32.WindowFromPoint.argtypes = [wintypes.POINT]
            self._user32.WindowFromPoint.restype = self._user32.GetAncestor.restype = wintypes.HWND
            self._user32.GetAncestor.argtypes = [wintypes.HWND, wintypes.UINT]

        def keep_awake(self) -> None:
            """Hold off the screen saver. PsychoPy's own request lasts only a moment."""
            state = _CONTINUOUS | _SYSTEM_REQUIRED | _DISPLAY_REQUIRED
            self._kernel32.SetThreadExecutionState(ctypes.c_uint32(state))

        def keep_on_top(self) -> None:
            windows = wintypes.HWND(self._own), wintypes.HWND(_TOPMOST)
            self._user32.SetWindowPos(*windows, 0, 0, 0, 0, _SAME_SIZE_AND_PLACE)

        def has_keyboard(self) -> bool:
            return bool(self._user32.GetForegroundWindow() == self._own)

        def is_covered(self) -> bool:
            user32, box = self._user32, wintypes.RECT()
            user32.GetWindowRect(wintypes.HWND(self._own), ctypes.byref(box))
            width, height = box.right - box.left, box.bottom - box.top
            points = (
                wintypes.POINT(box.left + round(x * width), box.top + round(y * height))
                for x, y in _SPOTS
            )
            on_top = (user32.GetAncestor(user32.WindowFromPoint(point), _ROOT) for point in points)
            return any(window != self._own for window in on_top)

elif sys.platform == "linux":
    from contextlib import suppress

    from Xlib import X, display, error
    from Xlib.protocol.event import ClientMessage

    class Desktop:
        def __init__(self, window: Any) -> None:
            self._display = display.Display()
            self._own = self._display.create_resource_object("window", window._window)

        def keep_awake(self) -> None:
            self._display.force_screen_saver(X.ScreenSaverReset)
            self._display.flush()

        def keep_on_top(self) -> None:
            atom = self._display.intern_atom
            add_above = (32, [1, atom("_NET_WM_STATE_ABOVE"), 0, 1, 0])
            request = ClientMessage(
                window=self._own, client_type=atom("_NET_WM_STATE"), data=add_above
            )
            to_manager = X.SubstructureRedirectMask | X.SubstructureNotifyMask
            self._display.screen().root.send_event(request, to_manager)
            self._display.flush()

        def has_keyboard(self) -> bool:
            focus = self._display.get_input_focus().focus
            with suppress(error.XError):
                if isinstance(focus, int) or self._top_level(focus) is None:
                    return bool(focus != X.NONE)  # With no window manager, keys follow the pointer.
                return bool(self._top_level(focus) == self._top_level(self._own))
            return True

        def is_covered(self) -> bool:
            with suppress(error.XError):
                own = self._top_level(self._own)
                if self._own.get_attributes().map_state != X.IsViewable:
                    return True
                box, stack = own.get_geometry(), own.query_tree().parent.query_tree().children
                spots = [(box.x + x * box.width, box.y + y * box.height) for x, y in _SPOTS]
                return any(_hides(window, spots) for window in stack[stack.index(own) + 1 :])
            return False

        @staticmethod
        def _top_level(window: Any) -> Any:
            """Return the window with its frame, or None for the desktop itself."""
            while (tree := window.query_tree()).parent and tree.parent != tree.root:
                window = tree.parent
            return window if tree.parent else None

    def _hides(window: Any, spots: list[tuple[float, float]]) -> bool:
        attributes = window.get_attributes()
        if attributes.map_state != X.IsViewable or attributes.win_class == X.InputOnly:
            return False
        box = window.get_geometry()
        return any(0 <= x - box.x < box.width and 0 <= y - box.y < box.height for x, y in spots)

else:
    _FLOATING, _VISIBLE = 3, 2  # NSFloatingWindowLevel, NSWindowOcclusionStateVisible

    class Desktop:
        def __init__(self, window: Any) -> None:
            self._own = window._nswindow

        def has_keyboard(self) -> bool:
            return bool(self._own.isKeyWindow())

        def is_covered(self) -> bool:
            """macOS tells only whether any part of a window can be seen."""
            return not self._own.occlusionState() & _VISIBLE

        def keep_on_top(self) -> None:
            self._own.setLevel_(_FLOATING)

        def keep_awake(self) -> None:
            """Do nothing: on macOS, PsychoPy keeps the screen awake at each flip."""
