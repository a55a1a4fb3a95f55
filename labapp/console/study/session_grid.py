"""The grid of participants by sessions, as a table model."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QModelIndex, QRect, Qt
from PyQt6.QtGui import QColor, QFont, QPainter
from PyQt6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from labapp.console.parts.theme import SIGNS, Tone, colours, elided, paint_tile
from labapp.console.parts.time_words import day_name, days_from_today
from labapp.console.work.session_tasks import SessionCounts
from labapp.store.listing import SessionEntry
from labapp.study.protocol import Protocol
from labapp.workflows.overview import Attendance, UsableTrials

STATES: dict[str, tuple[str, Tone]] = {
    "complete": ("Done", "good"),
    "stopped": ("Stopped", "warn"),
    "interrupted": ("Interrupted", "warn"),
    "running": ("Running", "accent"),
    "unreadable": ("Unreadable", "bad"),
}
_ROOT = QModelIndex()


@dataclass(frozen=True)
class Cell:
    headline: str = ""
    detail: str = ""
    tone: Tone | None = None


class SessionGrid(QAbstractTableModel):
    """A row for each participant. Column 0 has their code, and column n their session n."""

    def __init__(self, protocol_name: str, protocol: Protocol) -> None:
        super().__init__()
        self.protocol_name, self.protocol = protocol_name, protocol
        self.rows: list[Attendance] = []
        self.usable: dict[Path, UsableTrials] = {}
        self.problems: dict[Path, str] = {}
        self._sessions = protocol.sessions

    def add_rows(self, rows: list[Attendance]) -> None:
        last = max((n for row in rows for n in row.under(self.protocol_name)), default=0)
        if last > self._sessions:
            self.beginInsertColumns(_ROOT, self._sessions + 1, last)
            self._sessions = last
            self.endInsertColumns()
        self.beginInsertRows(_ROOT, len(self.rows), len(self.rows) + len(rows) - 1)
        self.rows += rows
        self.endInsertRows()

    def add_counts(self, row: int, counts: SessionCounts) -> None:
        self.usable |= counts.usable
        self.problems |= counts.problems
        self.dataChanged.emit(self.index(row, 1), self.index(row, self._sessions))

    def cell(self, row: int, column: int) -> Cell:
        person = self.rows[row]
        if column == 0:
            return Cell(person.participant.code, standing_of(person))
        if entry := person.under(self.protocol_name).get(column):
            return self._session_cell(entry)
        visit = person.next_visit(self.protocol_name, self.protocol)
        if visit is None or visit.session != column:
            return Cell()
        if visit.due_on is None:
            return Cell("Next", "any day", "accent")
        if visit.due_on > date.today():
            return Cell("Next", f"due {day_name(visit.due_on)}", "muted")
        return Cell("Due", days_from_today(visit.due_on), "accent")

    def _session_cell(self, entry: SessionEntry) -> Cell:
        headline, tone = STATES[entry.state]
        counts = self.usable.get(entry.folder)
        if entry.problem or entry.folder in self.problems:
            return Cell("Unreadable", "select it to see why", "bad")
        if entry.state == "running":
            return Cell(headline, "now", tone)
        if entry.state != "complete":
            done = counts.shown if counts and entry.state == "interrupted" else entry.trials_done
            return Cell(headline, f"{done} of {entry.trials_planned} run", tone)
        if counts is None:
            return Cell(headline, f"{entry.trials_done} trials", tone)
        if counts.shown and not counts.by_role:
            return Cell(headline, "awaits its recording", "warn")
        return Cell(headline, f"{counts.on_every_channel} of {entry.trials_done} usable", tone)

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex = _ROOT) -> int:
        return 1 + self._sessions

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        cell = self.cell(index.row(), index.column())
        return ", ".join(filter(None, (cell.headline, cell.detail)))

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if role != Qt.ItemDataRole.DisplayRole or orientation != Qt.Orientation.Horizontal:
            return None
        return f"Session {section}" if section else "Participant"


def standing_of(person: Attendance) -> str:
    """Say in a few words where a participant stands, such as "Consent given"."""
    if person.problem:
        return "Record damaged"
    if person.participant.erased_on:
        return "Withdrew; data erased"
    if person.participant.withdrawn_on:
        return f"Withdrew {day_name(person.participant.withdrawn_on)}"
    if person.participant.dropped_out_on:
        return f"Dropped out {day_name(person.participant.dropped_out_on)}"
    if person.is_rehearsal:
        return "Rehearsal"
    return "Consent given" if person.participant.consent_on else "No consent yet"


class CellPainter(QStyledItemDelegate):
    """Paints each cell as a tile, coloured by the state of its session."""

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        grid, theme = index.model(), colours()
        assert painter is not None and isinstance(grid, SessionGrid)
        cell = grid.cell(index.row(), index.column())
        painter.save()
        fill = theme.tint(cell.tone or "muted", 0.1 if cell.tone else 0.03)
        box = paint_tile(painter, option, fill)
        text = QRect(box.x() + 9, box.y() + 4, box.width() - 12, box.height() - 8)
        self._write(painter, text, cell.detail, theme.muted, Qt.AlignmentFlag.AlignBottom)
        font = painter.font()
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        headline = f"{SIGNS[cell.tone]} {cell.headline}" if cell.tone else cell.headline
        ink = getattr(theme, cell.tone or "text")
        self._write(painter, text, headline, ink, Qt.AlignmentFlag.AlignTop)
        painter.restore()

    @staticmethod
    def _write(painter: QPainter, box: QRect, text: str, ink: str, edge: Qt.AlignmentFlag) -> None:
        painter.setPen(QColor(ink))
        painter.drawText(box, edge, elided(painter, text, box.width()))
