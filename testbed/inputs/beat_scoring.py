"""Annotated ECG records, and a detector's missed and false beats on them."""

import csv
import gzip
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

TOLERANCE_S = 0.15
Detector = Callable[[np.ndarray, float], np.ndarray]


@dataclass(frozen=True)
class Record:
    """An ECG, its annotated beats, and the spans of samples that are left out of the score."""

    ecg: np.ndarray
    rate: float
    beats: np.ndarray
    unscored: tuple[tuple[float, float], ...] = ()

    def errors(self, detector: Detector) -> int:
        """Count the detector's missed plus false beats on this record."""
        found, beats = np.sort(detector(self.ecg, self.rate)), self.beats
        for first, last in self.unscored:
            found, beats = (each[(each < first) | (each > last)] for each in (found, beats))
        return found.size + beats.size - 2 * matches(beats, found, TOLERANCE_S * self.rate)


def matches(beats: np.ndarray, found: np.ndarray, tolerance: float) -> int:
    """Count the one-to-one pairs between two sorted series that agree within `tolerance`."""
    count = i = j = 0
    while i < len(beats) and j < len(found):
        lead = found[j] - beats[i]
        count += abs(lead) <= tolerance
        i, j = i + (lead >= -tolerance), j + (lead <= tolerance)
    return int(count)


def physionet_record(path: Path) -> Record:
    """Read a record of mitdb or nstdb. Its spans of ventricular flutter are not scored."""
    with np.load(path) as file:
        marks, symbols = file["ann_sample"], file["ann_symbol"]
        flutter = tuple(zip(marks[symbols == "["], marks[symbols == "]"], strict=True))
        millivolts = (file["adc"] - file["baseline"]) / file["gain"]
        return Record(millivolts, float(file["fs"]), file["beats"].astype(np.int64), flutter)


def mitdb(data: Path, split: str) -> Iterator[Record]:
    for row in _rows(data / "mitdb" / "records.csv.gz"):
        if row["split"] == split:
            yield physionet_record(data / "mitdb" / f"{row['record']}.npz")


def nstdb(data: Path) -> Iterator[Record]:
    return map(physionet_record, sorted((data / "nstdb").glob("*.npz")))


def ludb(data: Path) -> Iterator[Record]:
    """Yield each lead of each record. Only the middle is scored, as the edges are unmarked."""
    marked: dict[tuple[int, str], list[int]] = {}
    for row in _rows(data / "ludb" / "waves.csv.gz"):
        if row["wave"] == "QRS":
            marked.setdefault((int(row["record"]), row["lead"]), []).append(int(row["peak"]))
    with np.load(data / "ludb" / "signals.npz") as file:
        ecgs, rate = file["ecg"], float(file["fs"])
        numbers, leads = list(file["record"]), list(file["leads"])
    margin = TOLERANCE_S * rate
    for (number, lead), peaks in marked.items():
        ecg = ecgs[numbers.index(number), leads.index(lead)].astype(float)
        edges = ((0, min(peaks) - margin), (max(peaks) + margin, ecg.size))
        yield Record(ecg, rate, np.sort(peaks), edges)


def _rows(path: Path) -> list[dict[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
