"""A study that nothing in labapp names, made and run with the console alone."""

from contextlib import closing

from PIL import Image

from labapp import load_session
from labapp.console.protocol.protocol_page import ProtocolPage
from labapp.console.session.arrival_page import ArrivalPage
from labapp.console.session.check_page import CheckPage
from labapp.console.session.finish_page import FinishPage
from labapp.console.session.run_page import RunPage
from labapp.console.stimuli.sheet_page import SheetPage
from labapp.console.study.setup_page import SetupPage
from labapp.study.folder import Study
from labapp.study.participants import load_participant
from testbed.standins.desktop import Desktop
from testbed.standins.mp150 import Mp150StandIn

MOST_ACTIONS = 44


def food_pictures(folder, each):
    for group, condition in enumerate(("sweet", "savoury")):
        (folder / condition).mkdir(parents=True)
        for number in range(each):
            colour = (200 * group, 20 * number, 90)
            Image.new("RGB", (64, 48), colour).save(folder / condition / f"{condition}{number}.png")
    return folder


def write_the_protocol(lab):
    hands = lab.hands
    hands.click("New study")
    hands.key("Return")
    lab.page(SetupPage)
    hands.click("New protocol")
    hands.fill("Name", "Food")
    hands.fill("Conditions", "sweet, savoury")
    lab.look("food-new")
    hands.key("Return")
    lab.page(ProtocolPage)
    hands.choose("Add to Each trial", "Rating scale")
    hands.fill("Name", "craving")
    hands.fill("Question", "How much do you want to eat this?")
    hands.fill("Words under it", "Not at all\nVery much")
    lab.settle()
    lab.look("food-scale")


def choose_the_pictures(lab, pictures):
    hands = lab.hands
    hands.click("Save")
    lab.page(SetupPage)
    hands.click("Choose the pictures")
    hands.fill("Folder", pictures)
    lab.look("food-pictures")
    hands.key("Return")
    lab.page(SheetPage)
    lab.look("food-sheet")
    hands.click("Done")


def describe_the_rig(lab, unit):
    hands = lab.hands
    hands.click("Edit the rig")
    hands.click("BIOPAC MP150, directly")
    hands.fill("Gain", 2000)
    hands.fill("BIOPAC's mpdev.dll", unit.library)
    hands.fill("Input", 4, at=1)
    hands.fill("Gain", 5, at=1)
    lab.look("food-rig")
    hands.click("Save")


def add_a_participant(lab):
    hands = lab.hands
    hands.click("Fields, such as age")
    hands.click("Add a field")
    hands.fill("Name", "group")
    hands.fill("Choices", "hungry, fed")
    lab.look("food-fields")
    hands.click("Save")
    hands.click("Add a participant")
    hands.click("Has given written consent")
    hands.choose("group", "hungry")
    lab.look("food-participant")
    hands.click("Add")
    lab.home()


def begin_the_session(lab):
    hands = lab.hands
    hands.click("Start session 1")
    lab.look("food-start")
    hands.key("Return")
    lab.page(ArrivalPage)
    lab.look("food-arrival")
    hands.click("Check the signals")
    check = lab.page(CheckPage)
    lab.wait(lambda: check.traces.check and not check.traces.check.failures)
    lab.look("food-check")
    hands.click("Begin the session")
    return lab.page(RunPage).run


def test_food_pictures_with_a_craving_scale_run_through_the_mp150(console, tmp_path, monkeypatch):
    unit, folder = Mp150StandIn(tmp_path / "unit"), tmp_path / "Craving"
    folder.mkdir()
    with closing(Desktop()) as desktop:
        monkeypatch.setenv("DISPLAY", desktop.name)  # for the participant's window
        lab = console(folder)
        write_the_protocol(lab)
        counted, hands = list(lab.hands.actions), lab.hands
        for step in ("1. Fixation mark", "2. Picture", "4. Blank screen"):
            hands.open(step)
            hands.fill("Seconds", "0,2")
        lab.window.page.values["trial"][-1]["seconds"] = 0.2
        hands.open("Conditions and order")
        for at in range(2):
            hands.fill("Trials", 1, at)
        hands.actions = counted  # Those only make the test brisk.
        choose_the_pictures(lab, food_pictures(tmp_path / "food", 2))
        describe_the_rig(lab, unit)
        add_a_participant(lab)
        run = begin_the_session(lab)
        assert len(hands.actions) <= MOST_ACTIONS, hands.actions

        def has_ended():
            desktop.press("7" if run.status.screen == "craving" else "space")
            lab.qtbot.wait(100)
            return isinstance(lab.window.page, FinishPage)

        lab.wait(has_ended)
        lab.see("Saved and read back")
    session = load_session(folder / "sessions/P01/food-01")
    assert (session.state, session.record.rehearsal) == ("complete", False)
    assert sorted(session.trials["condition"]) == ["savoury", "sweet"]
    assert session.trials["craving"].tolist() == [7, 7]
    stored_us, played_us = session.signals["sc"].samples, unit.expected(60_000)[:, 3]
    assert played_us.min() - 1e-4 < stored_us.min() < stored_us.max() < played_us.max() + 1e-4
    assert load_participant(Study(folder), "P01").fields == {"group": "hungry"}
