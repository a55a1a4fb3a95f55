"""Finding names that only the files, the command line or the code should have."""

import re

from PyQt6.QtWidgets import QAbstractButton, QComboBox, QLabel, QLineEdit, QListWidget, QWidget

from labapp.study.participant_fields import StudyFields
from labapp.study.protocol import Protocol
from labapp.study.protocol.kinds import KINDS
from labapp.study.rig import Rig
from labapp.study.shapes import settings_of


def models_within(model):
    yield model
    for setting in settings_of(model).values():
        for shape in (setting.shape, *setting.shape.parts):
            for inner in shape.models:
                yield from models_within(inner)


MODELS = {
    each for top in (Protocol, *KINDS.values(), Rig, StudyFields) for each in models_within(top)
}
_KEYS = {key for model in MODELS for key in model.model_fields if "_" in key}
_INTERNAL = re.compile(
    "|".join(
        (
            r"(?<![\w/\\-])--[a-z][\w-]*",
            r"`[^`]*`",
            r"\bMP[A-Z]{4,}\b",
            r"(?<![\w/\\])(rig|study)\.toml",
            r"\b(texts|timing|design|keys|scoring|screen|setups|conditions)\.[a-z]\w+",
            r"\w\[\d+\]|\[(screen|trigger)\]",
            r"\b(cor|zyg|sc|rsp|ecg)\b",
            rf"\b({'|'.join(_KEYS)})\b",
        )
    )
)


def internal_names(text):
    """What stands in braces is for users to type into a text, as in {keys.stop}."""
    return [found[0] for found in _INTERNAL.finditer(re.sub(r"\{[\w.]+\}", "", text))]


def words_on(view):
    """All but what the user has typed."""
    words = []
    for widget in (each for each in view.findChildren(QWidget) if each.isVisibleTo(view)):
        words += [widget.toolTip(), widget.accessibleName()]
        if isinstance(widget, QLabel | QAbstractButton):
            words.append(widget.text())
        elif isinstance(widget, QLineEdit):
            words.append(widget.placeholderText())
        elif isinstance(widget, QComboBox):
            words += map(widget.itemText, range(widget.count()))
        elif isinstance(widget, QListWidget):
            words += (widget.item(at).text() for at in range(widget.count()))
    return "\n".join(words)
