"""The `blank` step."""

from typing import Literal

from labapp.study.steps.mixins import Timed


class Blank(Timed, title="Blank screen"):
    """Shows an empty screen. As a trial's last step, it is the gap before the next trial."""

    step: Literal["blank"] = "blank"

    @property
    def in_words(self) -> str:
        return "a blank screen"
