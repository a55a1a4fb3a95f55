"""Reviewing a session with planted faults, by mouse and keyboard."""

from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt

from labapp import extract_features, load_session
from labapp.console.analysis.review_page import ReviewPage
from labapp.console.analysis.review_plot import PERIODS
from labapp.features.table import session_measures
from labapp.files import sha256_of
from labapp.store.corrections import read_corrections
from labapp.store.finished_session import write_session
from labapp.workflows.simulate import simulate

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


@pytest.fixture
def folder(brief_study):
    """Trial 2 has a flat corrugator, and a cough is marked."""
    (clean,) = map(load_session, simulate(brief_study, "S02", sessions=1, trials=4))
    cor, onset_s = clean.signals["cor"], clean.trials["onset_s"][1]
    samples = cor.samples.copy()
    samples[round((onset_s - 3) * cor.rate) : round((onset_s + 13) * cor.rate)] = 0
    record = clean.record.model_copy(update={"participant": "S01", "parts": []})
    events = [
        *clean.events.to_dict("records"),
        {"event": "mark", "label": "cough", "time_s": onset_s - 2},
    ]
    signals = clean.signals | {"cor": replace(cor, samples=samples)}
    signals["Grip"] = replace(cor, channel_names=())
    return write_session(brief_study, record, signals, events).folder


@pytest.fixture
def lab(console, brief_study, folder):
    lab = console(brief_study.root)
    lab.home()
    lab.menu("Review")
    lab.page(ReviewPage)
    return lab


def test_beats_are_deleted_added_moved_and_undone(lab, folder):
    plot, raw = lab.window.page.plot, sha256_of(folder / "recording.xdf")
    assert "Grip" in plot.lanes
    found_s = plot.marks.hearts["ecg"].beats_s
    beat_s = found_s[20]
    plot.show_view(beat_s - 3, 6)

    def at(time_s):
        return QPoint(round(plot.x_of(time_s)), plot.lanes["ecg"].geometry().center().y())

    def beats_after(corrections):
        lab.wait(lambda: plot.marks.corrections == corrections)
        return plot.marks.hearts["ecg"].beats_s

    lab.qtbot.mouseClick(plot.viewport(), RIGHT, pos=at(beat_s))
    assert np.array_equal(beats_after(1), np.delete(found_s, 20))
    assert any(f.reason == "odd beat" and f.start_s < beat_s < f.end_s for f in plot.marks.flags)
    lab.look("review-beats")

    lab.qtbot.mouseDClick(plot.viewport(), LEFT, pos=at(beat_s + 0.03))
    assert beats_after(2) == pytest.approx(found_s, abs=0.003)  # It snapped to the peak.

    lab.qtbot.mouseDClick(plot.viewport(), LEFT, pos=at(beat_s))
    lab.see("There is a beat within")
    lab.press("OK")

    lab.qtbot.mousePress(plot.viewport(), LEFT, pos=at(beat_s))
    lab.qtbot.mouseRelease(plot.viewport(), LEFT, pos=at(beat_s + 0.25))
    assert beats_after(3)[20] == pytest.approx(beat_s + 0.25, abs=0.06)

    for left in (2, 1, 0):
        lab.press("Undo")
        beats_after(left)
    assert np.array_equal(beats_after(0), found_s)
    assert sha256_of(folder / "recording.xdf") == raw


def test_a_flag_is_found_blind_and_decisions_reach_the_features(lab, folder):
    page = lab.window.page
    condition = load_session(folder).trials["condition"][1]

    def labels():
        return " ".join(span.label for span in page.plot.contents.spans)

    lab.press("Next")
    assert (page.decisions.trial.currentData(), page.decisions.role.currentData()) == (2, "all")
    lab.see("Left out (cough)")
    lab.press("Restore")
    lab.type(lab.dialog().reason, "a small one")
    lab.press("Restore")
    lab.see("Used (restored)")
    page.flags.setCurrentRow(1)
    assert (page.decisions.trial.currentData(), page.decisions.role.currentData()) == (2, "cor")
    assert "flat" in labels() and "cough" in labels()
    assert condition not in labels() + lab.text()
    lab.look("review")
    lab.press("Show conditions")
    assert condition in labels()

    lab.press("Restore")
    lab.press("Restore")
    assert "Give a reason" in lab.problem()
    lab.type(lab.dialog().reason, "looks fine")
    lab.look("reason")
    lab.press("Restore")
    lab.see("Used (restored)")
    page.decisions.trial.setCurrentIndex(2)
    page.decisions.role.setCurrentIndex(page.decisions.role.findData("sc"))
    lab.press("Reject")
    lab.type(lab.dialog().reason, "moved the hand")
    lab.press("Reject")
    lab.see("Left out (rejected)")
    assert [(c.action, c.trial, c.reason) for c in read_corrections(folder)] == [
        ("restore", 2, "a small one"),
        ("restore", 2, "looks fine"),
        ("reject", 3, "moved the hand"),
    ]
    skin = extract_features(folder).filter(like="SC-")
    assert skin.isna().all(axis=1).tolist() == [False, False, True, False]
    lab.press("Done")
    home = lab.home()
    lab.wait(lambda: home.grid.cell(0, 1).detail == "3 of 4 usable")


def test_a_whole_trial_is_rejected_in_one_step(lab, folder):
    lab.window.page.decisions.trial.setCurrentIndex(3)
    lab.press("Reject the whole trial")
    lab.type(lab.dialog().reason, "looked away")
    lab.press("Reject")
    lab.see("Left out (rejected)")
    lab.look("review-whole")
    features = extract_features(folder).filter(regex="^[A-Z]")
    assert features.isna().all(axis=1).tolist()[2:] == [False, True]


def place(plot, lane, time_s):
    return QPoint(round(plot.x_of(time_s)), plot.lanes[lane].geometry().center().y())


def drag(lab, lane, from_s, to_s):
    plot = lab.window.page.plot
    lab.qtbot.mousePress(plot.viewport(), LEFT, pos=place(plot, lane, from_s))
    lab.qtbot.mouseRelease(plot.viewport(), LEFT, pos=place(plot, lane, to_s))


def test_responses_and_periods_are_edited_and_probes_stepped_through(console, brief_study):
    (folder,) = simulate(brief_study, "S01", "picture-startle", trials=6)
    lab = console(brief_study.root)
    lab.home()
    lab.choose_protocol("picture-startle")
    lab.home()
    lab.menu("Review")
    plot, before = lab.page(ReviewPage).plot, extract_features(folder)
    marks, onsets_s = plot.marks.responses["sc"], load_session(folder).trials["onset_s"]
    is_alone = (np.abs(np.subtract.outer(marks.peaks_s, marks.peaks_s)) < 4).sum(axis=1) == 1
    at = np.flatnonzero(marks.is_scored & is_alone)[0]
    foot_s, peak_s = marks.feet_s[at], marks.peaks_s[at]
    row = np.searchsorted(onsets_s, foot_s) - 1
    size, onset_s = before["SC-response-magnitude"][row], onsets_s[row]
    plot.show_view(onset_s - 10, 30)

    def size_after(corrections):
        lab.wait(lambda: plot.marks.corrections == corrections)
        return extract_features(folder)["SC-response-magnitude"][row]

    lab.qtbot.mouseClick(plot.viewport(), RIGHT, pos=place(plot, "sc", peak_s))
    assert size_after(1) == 0
    lab.qtbot.mouseDClick(plot.viewport(), LEFT, pos=place(plot, "sc", peak_s + 0.4))
    assert size_after(2) == pytest.approx(size, rel=0.05)
    drag(lab, "sc", peak_s, (foot_s + peak_s) / 2)
    assert 0.3 * size < size_after(3) < 0.9 * size
    marks = plot.marks.responses["sc"]
    assert marks.feet_s[marks.is_drawn] == pytest.approx([foot_s], abs=0.3)
    drag(lab, "sc", marks.feet_s[marks.is_drawn][0], peak_s)
    lab.see("A peak must come after its foot")
    lab.press("OK")

    drag(lab, PERIODS, onset_s + 15, onset_s - 5)
    lab.type(lab.dialog().name, "Rest")
    lab.press("Add")
    assert "already" in lab.wait(lab.problem)
    lab.type(lab.dialog().name, "speech")
    lab.look("review-period-name")
    lab.press("Add")
    size_after(4)
    lab.look("review-responses")
    drawn = session_measures(folder).periods.table.set_index("period").loc["speech"]
    assert (drawn["start_s"], drawn["end_s"]) == pytest.approx((onset_s - 5, onset_s + 15), abs=0.1)
    assert 50 < drawn["ECG-rate"] < 100
    lab.qtbot.mouseClick(plot.viewport(), RIGHT, pos=place(plot, PERIODS, onset_s))
    lab.wait(lambda: not plot.marks.periods)

    probes = session_measures(folder).probes.table
    for _ in range(4):
        lab.press("Next probe")
    fourth = probes.iloc[3]
    lab.see(f"Probe 4 of {len(probes)}: {fourth['ORB-EMG-blink-amplitude']:.3g} µV")
    assert plot.start_s < fourth["time_s"] < plot.start_s + plot.width_s < plot.start_s + 1
    lab.look("review-probe")
    lab.press("Reject…")
    lab.type(lab.dialog().reason, "rubbed the eye")
    lab.press("Reject")
    lab.see("rejected: rubbed the eye")
