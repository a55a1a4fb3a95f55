"""The console's colours and fonts, for light and dark desktops."""

from dataclasses import asdict, dataclass
from typing import Literal

from PyQt6.QtCore import QRect, Qt
from PyQt6.QtGui import QColor, QGuiApplication, QPainter, QPalette, QPen
from PyQt6.QtWidgets import QApplication, QStyle, QStyleOptionViewItem, QWidget

Tone = Literal["good", "warn", "bad", "accent", "muted"]
# Every state has a sign as well as a colour.
SIGNS: dict[Tone, str] = {"good": "✓", "warn": "▲", "bad": "✕", "accent": "●", "muted": "○"}


@dataclass(frozen=True)
class Colours:
    window: str
    card: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    good: str
    warn: str
    bad: str
    trace: str

    def tint(self, tone: str, strength: float = 0.12) -> QColor:
        """Return the card's colour, moved towards a tone by the share `strength`."""
        start, end = QColor(self.card).getRgb(), QColor(getattr(self, tone)).getRgb()
        channels = zip(start, end, strict=True)
        return QColor(*(round(base + (target - base) * strength) for base, target in channels))


LIGHT = Colours(
    window="#f3f4f6",
    card="#ffffff",
    line="#d5d9df",
    text="#1b2330",
    muted="#5a6472",
    accent="#1f5fbf",
    on_accent="#ffffff",
    good="#17703c",
    warn="#8f5600",
    bad="#b3261e",
    trace="#24456e",
)
DARK = Colours(
    window="#1b1e23",
    card="#252930",
    line="#3d434d",
    text="#e7eaee",
    muted="#a2abb8",
    accent="#7fb0ff",
    on_accent="#10151c",
    good="#6fd09a",
    warn="#f0b95a",
    bad="#ff8f87",
    trace="#b4cff2",
)

_STYLE = """
QLabel[kind="title"] {{ font-size: {title_pt}pt; font-weight: 600; }}
QLabel[kind="heading"] {{ font-size: {heading_pt}pt; font-weight: 600; }}
QLabel[kind="lead"] {{ font-size: {lead_pt}pt; }}
QLabel[kind="strong"] {{ font-weight: 600; }}
QLabel[kind="banner"] {{ border-left: 4px solid {line}; padding: 8px 10px; }}
QLabel[kind="muted"] {{ color: {muted}; }}
QLabel[kind="help"] {{ color: {muted}; font-size: {help_pt}pt; }}
QLabel[kind="section"] {{ color: {muted}; font-weight: 600; }}
QFrame[kind="card"] {{ background: {card}; border: 1px solid {line}; border-radius: 8px; }}
QPushButton {{
    background: {card}; border: 1px solid {line}; border-radius: 6px; padding: 6px 14px;
}}
QPushButton:hover {{ border-color: {muted}; }}
QPushButton:pressed {{ background: {line}; }}
QPushButton[kind="primary"] {{
    background: {accent}; border-color: {accent}; color: {on_accent}; font-weight: 600;
}}
QPushButton[kind="danger"] {{ color: {bad}; border-color: {bad}; }}
QPushButton[kind="quiet"] {{
    background: transparent; border: 1px solid transparent; color: {accent}; padding: 2px 6px;
}}
QPushButton[kind="quiet"]:hover {{ border-color: {line}; }}
QPushButton[kind="quiet"]:focus {{ border: 1px solid {text}; padding: 2px 6px; }}
QPushButton[kind="quiet"]:disabled {{ background: transparent; border-color: transparent; }}
QPushButton::menu-indicator {{ image: none; width: 0; }}
QPushButton:focus {{ border: 2px solid {text}; padding: 5px 13px; }}
QPushButton:disabled {{ background: {window}; border-color: {line}; color: {faint}; }}
QCheckBox::indicator:unchecked, QListView::indicator:unchecked {{
    background: {card}; border: 1px solid {muted}; border-radius: 2px;
}}
QTableView, QListView {{ border: 1px solid {line}; }}
QListView[kind="outline"] {{ border-radius: 8px; padding: 4px; outline: 0; }}
QListView[kind="outline"]::item:selected {{ background: {chosen}; border-radius: 5px; }}
QLineEdit[wrong="true"], QPlainTextEdit[wrong="true"], QComboBox[wrong="true"] {{
    background: {wrong};
}}
QFrame[kind="card"][wrong="true"] {{ border-color: {bad}; }}
QTableView[kind="grid"] {{ selection-background-color: transparent; outline: 0; }}
QHeaderView {{ background: {card}; }}
QHeaderView::section {{
    background: {card}; color: {muted}; border: 0; border-bottom: 1px solid {line};
    padding: 6px; font-weight: 600;
}}
QProgressBar {{ background: {line}; border: 0; border-radius: 4px; max-height: 8px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 4px; }}
QDialog {{ border: 1px solid {line}; }}
QStatusBar {{ color: {muted}; }}
"""
_TONE_STYLE = """
QLabel[tone="{tone}"] {{ color: {colour}; }}
QLabel[kind="banner"][tone="{tone}"] {{
    background: {tint}; color: {text}; border-color: {colour};
}}
"""


def colours() -> Colours:
    """Return the colours that are in use now."""
    return DARK if QGuiApplication.palette().window().color() == QColor(DARK.window) else LIGHT


def paint_tile(painter: QPainter, option: QStyleOptionViewItem, fill: QColor) -> QRect:
    """Paint the rounded background of an item, outlined if it is selected, and return its box."""
    box = option.rect.adjusted(3, 3, -3, -3)
    is_selected = option.state & QStyle.StateFlag.State_Selected
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colours().accent), 2) if is_selected else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(fill)
    painter.drawRoundedRect(box, 5, 5)
    return box


def elided(writer: QPainter | QWidget, text: str, width: int) -> str:
    """Shorten a text with … until it fits into `width` pixels in the writer's font."""
    return writer.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width)


def follow_desktop_theme(app: QApplication) -> None:
    """Apply the light or dark theme that the desktop has, now and whenever it changes."""
    hints = app.styleHints()
    assert hints is not None

    def apply(scheme: Qt.ColorScheme) -> None:
        apply_theme(app, DARK if scheme == Qt.ColorScheme.Dark else LIGHT)

    app.setStyle("Fusion")
    font = app.font()
    font.setPointSizeF(max(font.pointSizeF(), 10))
    app.setFont(font)
    apply(hints.colorScheme())
    hints.colorSchemeChanged.connect(apply)


def apply_theme(app: QApplication, theme: Colours) -> None:
    faint = theme.tint("muted", 0.6)
    palette, role = QPalette(QColor(theme.card), QColor(theme.window)), QPalette.ColorRole
    palette.setColor(role.Base, QColor(theme.card))
    palette.setColor(role.Highlight, QColor(theme.accent))
    palette.setColor(role.HighlightedText, QColor(theme.on_accent))
    palette.setColor(role.PlaceholderText, theme.tint("muted", 0.8))
    for ink in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(ink, QColor(theme.text))
        palette.setColor(QPalette.ColorGroup.Disabled, ink, faint)
    app.setPalette(palette)
    size_pt = app.font().pointSizeF()
    style = _STYLE.format(
        **asdict(theme),
        faint=faint.name(),
        chosen=theme.tint("accent", 0.16).name(),
        wrong=theme.tint("bad", 0.14).name(),
        help_pt=0.9 * size_pt,
        title_pt=1.6 * size_pt,
        heading_pt=1.2 * size_pt,
        lead_pt=1.1 * size_pt,
    )
    for tone in SIGNS:
        style += _TONE_STYLE.format(
            tone=tone, colour=getattr(theme, tone), tint=theme.tint(tone).name(), text=theme.text
        )
    app.setStyleSheet(style)
