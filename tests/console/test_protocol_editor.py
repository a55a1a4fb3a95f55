"""Study ▸ Protocol, and the forms that it shares with the rig and the study's fields."""

import copy
import tomllib
import wave
from contextlib import closing
from datetime import date

import pytest
from pydantic import Field
from PyQt6.QtWidgets import QLabel, QWidget

from labapp.console.forms.builder import FormBuilder
from labapp.console.forms.repeated import RepeatedTables
from labapp.console.forms.slot import FormHints, RootSlot
from labapp.console.protocol.protocol_page import ProtocolPage
from labapp.console.study.fields_page import FieldsPage
from labapp.console.study.rig_page import RigPage
from labapp.console.study.setup_page import SetupPage
from labapp.study.protocol import load_protocol
from labapp.study.rig import SOURCE_EXAMPLES, TRIGGER_EXAMPLE
from labapp.study.scoring import Scoring
from labapp.study.shapes import value_at
from labapp.study.steps import STEPS
from labapp.study.stimuli.manifest import read_manifest
from labapp.workflows.protocol_editing import open_draft, templates
from labapp.workflows.study_setup import update_participant
from testbed.standins.desktop import Desktop
from testbed.standins.lab import run_session, small_study
from tests.console.jargon import MODELS, internal_names, words_on


def edit(lab, name):
    lab.choose_protocol(name)
    lab.menu("Protocol")
    lab.settle()
    return lab.page(ProtocolPage)


def test_a_template_is_changed_previewed_and_saved_with_its_comments(console, study, tmp_path):
    path = study.protocols / "picture-startle.toml"
    before = path.read_text("utf-8")
    (study.protocols / "tone.wav").write_bytes(b"another protocol's")
    with wave.open(str(tmp_path / "tone.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(b"\x00\x10" * 800)
    (tmp_path / "mood.csv").write_text("item,text,points\na,Rested?,5\nb,Tense?,5", "utf-8")
    lab = console(study.root)
    page, hands = edit(lab, "picture-startle"), lab.hands
    length_s = page.preview.lengths_s[0]

    hands.open("2. Picture")
    hands.fill("Seconds", "7,5")
    hands.fill("Sound file", tmp_path / "tone.wav")
    lab.settle()
    assert page.preview.lengths_s[0] == pytest.approx(length_s + 38 * 1.5)  # 2 are for practice
    lab.look("protocol-picture")
    hands.open("Instructions")
    assert "for the 7.5 seconds" in page.screens.displays[0].text
    hands.open("4. Rating scale")
    hands.click("↑ Earlier")
    lab.settle()
    assert page.screens.displays[0].labels == ("Very calm", "Very excited")
    lab.look("protocol-scale")
    hands.choose("Add to After the trials", "Questionnaire")
    hands.click("Save")
    assert "After the trials, no. 1 (Questionnaire), Table of items: is missing" in lab.text()
    lab.look("protocol-mistake")
    hands.fill("Table of items", tmp_path / "mood.csv")
    lab.settle()
    assert [screen.text for screen in page.screens.displays] == ["Rested?", "Tense?"]
    assert path.read_text("utf-8") == before
    hands.click("Save")

    lab.page(SetupPage)
    after, protocol = path.read_text("utf-8"), load_protocol(study, "picture-startle")
    assert [step.name for step in protocol.trial[2:4]] == ["intensity", "pleasantness"]
    assert (protocol.trial[1].sounds[0].file, protocol.after[0].file) == ("tone-2.wav", "mood.csv")
    assert (study.protocols / "tone-2.wav").read_bytes() == (tmp_path / "tone.wav").read_bytes()
    assert after.count("#") == before.count("#")
    assert len(set(before.splitlines()) - set(after.splitlines())) == 2


def test_a_protocol_in_use_is_changed_only_after_a_warning(console, tmp_path):
    study = small_study(tmp_path / "lab")
    update_participant(study, "P01", date.today(), [])
    run_session(study)
    before = (study.protocols / "iaps.toml").read_text("utf-8")
    lab = console(study.root)
    hands = lab.hands
    edit(lab, "iaps")
    hands.open("1. Picture")
    hands.fill("Picture", 3)
    assert not lab.window.close()
    lab.press("Cancel")
    hands.click("Save")
    lab.see("“Times, Picture” was 1 and is 3")
    lab.look("protocol-in-use")
    lab.press("Save as a copy")
    lab.home()
    assert (study.protocols / "iaps.toml").read_text("utf-8") == before
    copied = load_protocol(study, lab.window.protocol_name)
    assert (copied.timing.picture_s, copied.manifest) == (3, "iaps-2")
    assert read_manifest(study.manifest_file("iaps-2"))[0].stimulus == "spider-00"


@pytest.mark.parametrize("name", ["iaps", "scenes", "recall"])
def test_a_published_study_keeps_its_steps_when_one_is_added(console, study, name):
    lab, own = console(study.root), load_protocol(study, name).trial_steps
    page = ProtocolPage(lab.window, open_draft(study, name))
    lab.window.show_page(page)
    lab.hands.choose("Add to Each trial", "Rating scale")
    *steps, scale, gap = page.draft.protocol(study).trial_steps
    assert [s.model_dump() for s in (*steps, gap)] == [s.model_dump() for s in own]
    assert scale.step == "scale"


def test_three_trials_are_tried_and_leave_nothing(console, study):
    draft = open_draft(study, "picture-ratings")
    draft.values["trial"] = [{"step": "picture", "seconds": 0.2}, {"step": "blank", "seconds": 0.2}]
    files, seen = set(study.root.rglob("*")), set()
    with closing(Desktop()) as desktop, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DISPLAY", desktop.name)
        lab = console(study.root)
        lab.window.show_page(ProtocolPage(lab.window, draft))
        lab.hands.click("Try three trials")
        lab.see("On the screen: instructions")
        lab.look("protocol-try")

        def is_over():
            desktop.press("space")
            seen.update(line for line in lab.text().splitlines() if "On the screen" in line)
            return not lab.dialogs() or lab.problem()

        lab.wait(is_over)
    assert not lab.problem() and "On the screen: rest" not in seen
    assert set(study.root.rglob("*")) == files


def test_a_setting_that_is_added_to_a_model_gets_its_field(qtbot):
    class Later(Scoring):
        blink_s: tuple[float, float] = Field(default=(0.02, 0.12), title="Blink window")

    values, builder = {}, FormBuilder(FormHints())
    qtbot.addWidget(form := builder.form(RootSlot(values, lambda: None), Later))
    assert "Blink window" in words_on(form) and values == {}
    builder.field_at(("blink_s",)).focusProxy().setText("0,03")
    assert Later(**values).blink_s == (0.03, 0.12) and list(values) == ["blink_s"]


@pytest.mark.parametrize("model", sorted(MODELS, key=str), ids=lambda model: model.__name__)
def test_every_setting_has_a_caption_and_no_internal_name(model):
    for key, field in model.model_fields.items():
        assert field.title or key in ("step", "kind", "name"), key
        assert not internal_names(f"{field.title} {field.description}")


def paths_in(value, path=()):
    inner = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, each in inner:
        if key not in ("step", "kind"):
            yield (*path, key)
            yield from paths_in(each, (*path, key))


def sweep(page, wrong_values):
    """Spoil each value in turn. Whatever is refused must lead to a field, and name no key."""
    right, refused = copy.deepcopy(page.values), 0
    for number, path in enumerate(paths_in(right)):
        table, wrong = value_at(page.values, path[:-1]), wrong_values[number % len(wrong_values)]
        if wrong is None and isinstance(table, dict):
            table[f"{path[-1]}x"] = table.pop(path[-1])
        else:
            table[path[-1]] = wrong or ""
        page.check()
        if page.wrong_paths:
            refused += 1
            page.show_entry(page.wrong_paths[0])
            field = page.builder.field_at(page.wrong_paths[0])
            assert isinstance(field, QWidget) or page.outline.entry.path == page.wrong_paths[0], (
                path
            )
            assert not internal_names(page.problem.text()), page.problem.text()
        page.values.clear()
        page.values.update(copy.deepcopy(right))
    return refused


@pytest.mark.parametrize("name", ["iaps", "picture-startle"])
def test_every_mistake_in_a_protocol_points_to_a_field(console, study, name):
    lab = console(study.root)
    assert sweep(ProtocolPage(lab.window, open_draft(study, name)), (-1, "", None, [[]], 1e9)) > 30


def test_every_mistake_in_a_rig_points_to_a_field(console, study):
    text = TRIGGER_EXAMPLE + "".join(SOURCE_EXAMPLES.values())
    values = tomllib.loads(text.replace("gain = ?", "gain = 5").replace("unit = ?", 'unit = "V"'))
    values["setups"] = {
        name: {"sources": [s | {"channels": s["channels"][-2:]} for s in setup["sources"]]}
        for name, setup in values["setups"].items()
    }
    values["setups"]["graph"]["sources"][0]["channels"][0]["gain"] = 5
    page = RigPage(console(study.root).window, values)
    assert not page.wrong_paths
    assert sweep(page, (-1, "", None, "levator", 7)) > 15


def test_every_step_can_be_added_and_seen(console, study):
    lab = console(study.root)
    page = edit(lab, "picture-ratings")
    for kind, step in STEPS.items():
        key = "trial" if step.FITS_IN_TRIALS else "after"
        page.parts.add(key, kind)
        lab.settle()
        assert page.wrong_paths or page.screens.displays
        lab.look(f"step-{kind}")
        lab.hands.click("Remove")
    assert not page.has_changes


def test_every_add_button_makes_an_entry_with_no_unknown_key(console, study):
    lab, added = console(study.root), set()
    rig = tomllib.loads(SOURCE_EXAMPLES[next(iter(SOURCE_EXAMPLES))].replace("= ?", "= 5"))
    protocol = ProtocolPage(lab.window, open_draft(study, "picture-startle"))
    for page in (protocol, RigPage(lab.window, rig), FieldsPage(lab.window)):
        for at in range(len(page.outline.entries)):
            page.outline.setCurrentRow(at)
            for path, field in page.builder.fields().items():
                for model in field._item.models if isinstance(field, RepeatedTables) else ():
                    field.add(model)
                    tables = value_at(page.values, path)
                    *_, new = tables.values() if isinstance(tables, dict) else tables
                    assert set(new) <= set(model.model_fields), path
                    added.add(path[-1])
    assert added >= {"conditions", "sounds", "contrasts", "sources", "daily"}
    for kind, step in STEPS.items():
        protocol.parts.add("after", kind)
        assert set(protocol.values["after"][-1]) <= set(step.model_fields)


def test_a_misspelt_measure_is_pointed_out_and_not_saved(console, study):
    lab = console(study.root)
    page, hands = edit(lab, "picture-ratings"), lab.hands
    hands.open("Planned analysis")
    hands.fill("Primary measures", "SC-response-magnitud")
    hands.click("Save")  # This comes before the worker's answer.
    assert "The nearest is “SC-response-magnitude”" in lab.wait(lab.problem)
    lab.press("Cancel")
    assert page.wrong_paths == [("analysis", "primary")] and page.preview
    assert not load_protocol(study, "picture-ratings").analysis.primary
    hands.click("Add a contrast")
    page.values["analysis"]["contrasts"][0]["stray"] = 1
    page.show_entry(("analysis",))
    hands.click("Remove it")
    hands.fill("Conditions", "pleasant")
    hands.fill("Less these conditions", "neutral")
    lab.settle()
    lab.look("protocol-contrast")
    for hint in (x for x in page.findChildren(QLabel) if x.isVisible() and x.wordWrap()):
        assert hint.height() >= hint.heightForWidth(hint.width()), hint.text()
    hands.fill("Primary measures", "sc-response-magnitude")
    hands.click("Save")
    lab.page(SetupPage)
    assert load_protocol(study, "picture-ratings").analysis.contrasts


def test_published_studies_are_told_from_templates():
    captions = templates()
    assert captions["recall"] == "Published study: Emotion recall"
    assert captions["picture-ratings"].startswith("Template: ")
