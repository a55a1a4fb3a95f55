import re

import pytest

from labapp.errors import LabappError
from labapp.study.channels import RigChannel
from labapp.study.rig import RIG_TEMPLATE, SOURCE_EXAMPLES, Rig, choose_setup, load_rig, save_rig

MP150 = SOURCE_EXAMPLES["mp150"].replace('"EDA100C", gain = ?', '"EDA100C", gain = 5')
MP150 = MP150.replace("gain = ?", "gain = 1000")
EEG = '[[setups.{}.sources]]\nkind = "lsl"\nstream = "amp"\nrole = "eeg"\n'


@pytest.fixture
def rig_from(tmp_path):
    def load(text):
        (tmp_path / "rig.toml").write_text(text, encoding="utf-8")
        return load_rig(tmp_path / "rig.toml")

    return load


def test_the_template_and_a_missing_file_have_no_source_and_publish_nothing(rig_from, tmp_path):
    assert load_rig(tmp_path / "absent.toml") == rig_from(RIG_TEMPLATE) == Rig()
    assert not Rig().publish_lsl
    with pytest.raises(LabappError, match="nothing to record from"):
        choose_setup(Rig(), None)


def test_the_examples_load_only_once_gains_and_units_are_filled_in(rig_from):
    for kind in ("mp150", "acqknowledge"):
        with pytest.raises(LabappError, match="line"):
            rig_from(SOURCE_EXAMPLES[kind])
    graph = SOURCE_EXAMPLES["acqknowledge"].replace('"sc", unit = ?', '"sc", unit = "µS"')
    rig = rig_from(MP150 + graph.replace("= ?", '= "mV"') + SOURCE_EXAMPLES["lsl"])
    assert [choose_setup(rig, kind)[0] for kind in SOURCE_EXAMPLES] == list(rig.setups)


@pytest.mark.parametrize(
    ("role", "unit", "gain", "delivered", "stored"),
    [
        ("ecg", "V", 2000, 3, (1.5, "mV")),
        ("eeg", "Volts", 20_000, 1, (50, "µV")),
        ("sc", "V", 5, 1.2, (6, "µS")),
        ("temperature", "V", 2, -2, (-2, "a.u.")),
        ("temperature", "°F", None, 86, (30, "°C")),
        ("rsp", "Volts", 10, 0.7, (0.7, "V")),
        ("cor", "microvolts", None, 20, (0.02, "mV")),
        ("cor", "mV", 5000, 0.02, (0.02, "mV")),
        ("ecg", "a.u.", None, 512, (512, "a.u.")),
    ],
)
def test_values_are_scaled_to_stored_units(role, unit, gain, delivered, stored):
    scaling = RigChannel(role=role, gain=gain).scaling(unit)
    assert (delivered * scaling.factor + scaling.offset, scaling.unit) == pytest.approx(stored)


def test_an_amplifier_with_no_switch_has_a_unit_only_if_its_gain_is_given(rig_from):
    rig = rig_from(
        MP150.replace('"EMG100C", gain = 1000', '"BN-EMG2"', 1).replace("EMG100C", "BN-EMG2")
    )
    _, cor, zyg, *_ = rig.setups["biopac"].sources[0].channels
    assert (cor.scaling("V").unit, zyg.scaling("V").unit) == ("a.u.", "mV")


def test_every_field_has_a_title_and_a_description_in_plain_words():
    schema = Rig.model_json_schema()
    for model in (schema, *schema["$defs"].values()):
        for name, field in model["properties"].items():
            assert field["description"].endswith("."), name
            assert "_" not in field["title"] + field["description"], name


def test_the_reading_with_open_leads_is_taken_off():
    scaling = RigChannel(role="sc", gain=5, zero=0.4).scaling("V")
    assert 0.08 * scaling.factor + scaling.offset == pytest.approx(0)


@pytest.mark.parametrize("unit", ["", "V", "kOhm", "furlongs"])
def test_a_unit_that_does_not_scale_is_refused(unit):
    with pytest.raises(LabappError, match="stored in µS"):
        RigChannel(role="sc").scaling(unit)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"ECG100C", gain = 1000', '"ECG100C"', "give the gain set on the ECG amplifier"),
        ("gain = 5,", "gain = 1000,", "no gain of 1000; its switch offers 2, 5, 10, 20"),
        ('"ecg", amplifier = "ECG100C"', '"ecg", amplifier = "gsr100c"', "cannot record ECG"),
        ('"EDA100C"', '"BN-EMG2"', "measures voltage, so it cannot record Skin"),
        ('"EDA100C"', '"BioNomadix bn emg2-R"', "cannot record Skin"),
        ('"EDA100C"', '"EMG100C-MRI"', "cannot record Skin"),
        ("input = 2", "input = 1", "input 1 is listed 2 times"),
        ("input = 2", "input = 0", "at least 1"),
        ('"zyg"', '"cor"', "Corrugator EMG is listed 2 times"),
        ("rate_hz", "rate", "did you mean rate_hz"),
        ("rate_hz = 1000", "rate_hz = 1e9", "50000"),
        ('model = "MP150"', 'model = "MP36"', "inputs 1 to 4"),
        ("setups.biopac", "setups.simulated", "kept for rehearsals"),
    ],
)
def test_mistakes_are_named(rig_from, old, new, message):
    with pytest.raises(LabappError, match=message):
        rig_from(MP150.replace(old, new))


def test_a_host_cannot_add_lines_to_lsls_configuration(rig_from):
    with pytest.raises(LabappError, match="hosts"):
        rig_from(EEG.format("a") + 'hosts = ["pc}\\n[multicast]"]')


def test_a_source_is_a_name_or_a_kind_and_never_a_guess(rig_from):
    assert choose_setup(rig_from(MP150), None)[0] == "biopac"
    rig = rig_from(MP150 + MP150.replace("biopac", "both") + EEG.format("both"))
    assert [choose_setup(rig, each)[0] for each in ("both", "mp150", "lsl")] == [
        *("both", "biopac", "both")
    ]
    assert rig.setups["both"].roles == ["ecg", "cor", "zyg", "sc", "rsp", "eeg"]
    with pytest.raises(LabappError, match="Choose one with --source: biopac, both"):
        choose_setup(rig, None)
    with pytest.raises(LabappError, match=re.escape(SOURCE_EXAMPLES["acqknowledge"])):
        choose_setup(rig, "acqknowledge")
    with pytest.raises(LabappError, match=r"no source 'mp15'\. Choose from: biopac"):
        choose_setup(rig, "mp15")


def test_external_needs_no_setup_but_a_way_to_line_up(rig_from):
    with pytest.raises(LabappError, match=r"\[trigger\]"):
        choose_setup(Rig(), "external")
    _, setup = choose_setup(rig_from('[trigger]\nkind = "parallel"\nport = 0x378'), "external")
    assert setup.recording_sources == []


def test_saving_a_delay_changes_nothing_else(rig_from, tmp_path):
    text = (
        RIG_TEMPLATE + "\n# Rewired in March\n" + MP150 + EEG.format("biopac") + EEG.format("cap")
    )
    rig, path = rig_from(text), tmp_path / "rig.toml"
    for delay_s in (0.02, 0.0125):
        measured = rig.setups["biopac"].model_copy(update={"delay_s": delay_s})
        changed = rig.model_copy(update={"setups": rig.setups | {"biopac": measured}})
        save_rig(path, changed)
        assert load_rig(path) == changed
    added = [line for line in path.read_text("utf-8").splitlines() if line not in text.split("\n")]
    assert added == ["[setups.biopac]", "delay_s = 0.0125"]
    assert set(text.splitlines()) <= set(path.read_text("utf-8").splitlines())


def test_a_whole_rig_is_saved_and_settings_are_removed(rig_from, tmp_path):
    rig = rig_from('backup = "copies"\n[trigger]\nkind = "serial"\nport = "COM3"\n' + MP150)
    save_rig(tmp_path / "new.toml", rig)
    assert load_rig(tmp_path / "new.toml") == rig
    save_rig(tmp_path / "new.toml", Rig(mains_hz=60))
    assert load_rig(tmp_path / "new.toml") == Rig(mains_hz=60)


def test_a_rig_as_people_type_it(study):
    def load(text):
        study.rig_file.write_text(text, encoding="utf-8")
        return load_rig(study.rig_file)

    clean = """
        [[setups.a.sources]]
        kind = "mp150"
        model = "MP160"
        channels = [{ input = 1, role = "ecg", amplifier = "ECG100C", gain = 1000 }]
    """
    typed = clean.replace("mp150", "MP150").replace("MP160", "mp160").replace("ecg", "ECG")
    assert load(f'backup = ""\n{typed}') == load(clean)
    assert choose_setup(load(clean), "MP150")[0] == "a"
    with pytest.raises(LabappError, match="no gain of 100;"):
        load(clean.replace("ECG100C", "ecg 100c").replace("1000", "100"))
    with pytest.raises(LabappError, match=r"backup: .*single quotes"):
        load(r'backup = "D:\backup"')
