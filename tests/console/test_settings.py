"""The rig, the study's fields and the level of its sounds."""

from PyQt6.QtWidgets import QLabel

from labapp.console.parts.result_page import ResultPage
from labapp.console.session.arrival_page import ArrivalPage
from labapp.console.study import screen_numbers
from labapp.present.monitors import Monitor
from labapp.study.participant_fields import load_fields
from labapp.study.participants import load_participant
from labapp.study.rig import load_rig

RIG = """\
# Room 2.14
[setups.room]
delay_s = 0.031
[[setups.room.sources]]
kind = "acqknowledge"
data_port = 4000
channels = [{ input = 1, role = "ecg", unit = "V", amplifier = "ECG100C", gain = 1000 }]
"""


def test_a_damaged_rig_is_set_aside_and_described_afresh(console, study):
    study.rig_file.write_text("mains_hz = = 50", encoding="utf-8")
    lab = console(study.root)
    lab.form("Rig")
    lab.see("not valid TOML")
    lab.look("rig-damaged")
    lab.press("Describe it afresh")
    lab.press("Save")
    assert load_rig(study.rig_file).mains_hz == 50
    (kept,) = study.root.glob("rig-damaged-*.toml")
    assert kept.read_text(encoding="utf-8") == "mains_hz = = 50"


def test_the_rig_editor_adds_eeg_and_keeps_what_it_does_not_show(console, study):
    study.rig_file.write_text(RIG, encoding="utf-8")
    before = load_rig(study.rig_file).setups["room"]
    lab = console(study.root)
    lab.menu("Rig")
    lab.hands.open("room")
    lab.look("rig-acqknowledge")
    lab.hands.choose("Add a source", "LSL stream, such as EEG")
    lab.hands.fill("Stream name", "BioSemi")
    lab.hands.choose("Signal of the other channels", "EEG")
    lab.look("rig-lsl")
    lab.press("Save")
    after = load_rig(study.rig_file).setups["room"]
    assert (after.delay_s, after.sources[0]) == (0.031, before.sources[0])
    assert (after.sources[1].stream, after.roles) == ("BioSemi", ["ecg", "eeg"])
    assert "# Room 2.14" in study.rig_file.read_text(encoding="utf-8")


def test_the_rig_editor_flashes_the_screens_and_names_the_chosen_one(console, study, monkeypatch):
    monkeypatch.setattr(screen_numbers, "monitors", lambda: [Monitor("Booth <1>", 0, 0)])
    study.rig_file.write_text("[screen]\nnumber = 1\n", encoding="utf-8")
    lab = console(study.root)
    lab.menu("Rig")
    lab.hands.open("Screens")
    lab.hands.click("Show a number on each screen")
    (sign,) = [each for each in lab.window.findChildren(QLabel) if each.isWindow()]
    assert sign.isVisible() and sign.text() == "Screen 0\nBooth <1>"
    lab.hands.choose("Participant's screen", "Screen 0: Booth <1>")
    lab.press("Save")
    assert load_rig(study.rig_file).screen.name == "Booth <1>"


def test_fields_are_typed_or_read_from_a_table_and_asked_on_the_day(console, study, tmp_path):
    lab = console(study.root)
    lab.menu("Fields and daily questions")
    hands = lab.hands
    hands.click("Add a field")
    hands.fill("Name", "age")
    hands.choose("Kind", "Number")
    hands.open("Noted before each session")
    hands.fill("Choices", '"none, so far", some', at=2)
    hands.click("Remove this field")
    hands.click("Save")
    assert list(load_fields(study.fields_file).daily)[:2] == ["room_temperature_c", "caffeine"]

    lab.form("Add a participant")
    hands.fill("age", "old")
    lab.press("Add")
    assert "should be a plain number" in lab.problem() and not study.participant_codes()
    hands.fill("age", "31")
    lab.press("Add")
    lab.home()
    (tmp_path / "people.csv").write_text("Participant;Age\nP02;44", encoding="utf-8")
    lab.type(lab.form("Read from a table").table.edit, tmp_path / "people.csv")
    lab.look("participant-table")
    lab.press("Read")
    lab.page(ResultPage)
    assert [load_participant(study, code).fields["age"] for code in ("P01", "P02")] == [31, 44]

    lab.menu("Rehearse")
    lab.rehearse()
    answers = lab.page(ArrivalPage).answers
    hands.choose("Caffeine today", "none, so far")
    assert answers.changed() == {"caffeine": "none, so far"}


def test_sounds_are_played_only_after_a_warning(console, study, monkeypatch):
    lab, asked = console(study.root), []
    lab.choose_protocol("picture-startle")
    monkeypatch.setattr(lab.form("System check"), "work", asked.append)
    lab.look("system-check-sounds")
    lab.press("Play the sounds")
    lab.see("Nobody should be wearing the headphones")
    lab.hands.key("Return")
    assert len(lab.dialogs()) == 1 and not asked
    lab.press("Play the sounds")
    lab.press("They are off")
    assert (asked[0].func.__name__, asked[0].args) == ("play_sounds", (study, "picture-startle"))


def test_a_rehearsal_on_the_rig_stays_one_and_leaves_the_buttons_free(console, study):
    study.rig_file.write_text(RIG, encoding="utf-8")
    lab = console(study.root)
    lab.hands.click("Rehearse")
    lab.hands.choose("Record from", "The rig: room")
    lab.press("Continue")
    page = lab.page(ArrivalPage)
    lab.see("needs Corrugator EMG")
    assert page.arrival.briefing.record.rehearsal and page.arrival.briefing.setup
    screen, corner = page.screen().size(), page.next_button.rect().bottomLeft()
    assert page.window_place()[1] * screen.height() > page.next_button.mapToGlobal(corner).y() + 40
