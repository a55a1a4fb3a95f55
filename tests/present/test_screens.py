"""Keys, texts and pictures, as a lab may write or save them."""

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtGui import QColorSpace

from labapp.errors import LabappError
from labapp.present import drawings, monitors
from labapp.present.answer_boxes import boxes_of, draw_cells
from labapp.present.keyboard import key_name
from labapp.present.picture_loading import read_picture
from labapp.study.protocol import load_protocol
from labapp.study.rig import Screen
from labapp.study.steps.displays import Cells


def edited(study, name, old, new):
    path = study.protocols / f"{name}.toml"
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
    return load_protocol(study, name)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("iaps", '"f8"', '"f88"', "keys.skip: 'f88' is not a key"),
        ("iaps", '"f8"', '"end"', "keys.skip: 'end' is not a key"),
        ("iaps", '"f9"', '"Esc"', "keys.pause: escape is already the key for .Stop"),
        ("iaps", '= "4"', '= "num_1"', "keys.positive_low: 1 is already the key for"),
        ("scenes", '"8", "9"', '"8", "8"', "keys.scale: 8 is already"),
        ("scenes", '"8", "9"', '"8"', "keys.scale: .* at least 9"),
        ("recall", '"Stay calm"', '" "', "texts.cue_calm"),
    ],
)
def test_a_mistake_is_reported_with_its_key(study, name, old, new, message):
    with pytest.raises(LabappError, match=message):
        edited(study, name, old, new)


def test_keys_may_be_spelt_as_on_the_keyboard(study):
    assert edited(study, "iaps", '"space"', '"Enter"').keys.proceed == "return"
    assert edited(study, "iaps", '= "4"', "= 7").keys.positive_low == "7"


@pytest.mark.parametrize("driver_name", ["1", "_1", "num_1", "NUM_1", "end", "NUM_END"])
def test_a_digit_has_one_name_with_num_lock_on_or_off(driver_name):
    assert key_name(driver_name) == "1"


@pytest.mark.parametrize(
    "text", ["word " * 600, "请看每一张图片" * 400, "انظر إلى كل صورة " * 170, "x" * 300]
)
def test_the_longest_text_stays_on_the_screen(text):
    rows, columns = np.nonzero(drawings.page((800, 500), text).any(axis=2))
    assert rows.min() >= 30 and rows.max() <= 430
    assert columns.min() >= 95 and columns.max() <= 705


def test_markup_in_a_text_is_shown_as_typed():
    widths = [drawings.page((800, 500), text).any(axis=(0, 2)).sum() for text in ("a", "<b>a</b>")]
    assert widths[1] > 4 * widths[0]


@pytest.mark.parametrize("of", ["valence", "arousal"])
def test_the_nine_figures_of_a_scale_all_differ(of):
    cells = Cells("row", "", ("",) * 9, (), faces=of)
    image = draw_cells((1600, 1000), cells, None)
    figures = {image[350:620, int(box.left()) :][:, :158].tobytes() for box in boxes_of(cells)}
    assert len(figures) == 9


@pytest.mark.parametrize(
    ("picture", "suffix", "colour"),
    [
        (Image.new("RGB", (400, 100), (200, 10, 10)), "bmp", (200, 10, 10)),
        (Image.new("L", (400, 100), 90), "jpg", (90, 90, 90)),
        (Image.new("I;16", (400, 100), 90 * 257), "png", (90, 90, 90)),
        (Image.new("RGBA", (400, 100), (255, 255, 255, 0)), "png", (0, 0, 0)),
        (Image.new("CMYK", (400, 100), (0, 255, 255, 0)), "tif", (255, 0, 0)),
    ],
)
def test_a_picture_keeps_its_colour_and_shape(tmp_path, picture, suffix, colour):
    picture.save(tmp_path / f"picture.{suffix}")
    pixels = read_picture(tmp_path / f"picture.{suffix}", (200, 200))
    assert pixels.shape == (50, 200, 3)
    assert tuple(pixels[25, 100]) == colour


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize(
    ("profile", "colour"),
    [
        # From Adobe's and sRGB's published primaries and curves.
        (QColorSpace(QColorSpace.NamedColorSpace.AdobeRgb).iccProfile().data(), (227, 100, 42)),
        (b"damaged", (200, 100, 50)),
    ],
    ids=["adobe", "damaged"],
)
def test_a_pictures_colour_profile_is_followed(tmp_path, mode, profile, colour):
    Image.new(mode, (4, 4), (200, 100, 50)).save(tmp_path / "a.png", icc_profile=profile)
    assert read_picture(tmp_path / "a.png", (9, 9))[0, 0] == pytest.approx(colour, abs=1)


def test_a_screen_is_found_whatever_order_pyglet_lists_them_in(monkeypatch):
    main_first = [monitors.Monitor("Desk", 0, 0), monitors.Monitor("Booth", -1920, 40)]
    monkeypatch.setattr(monitors, "ask_for_monitors", lambda: main_first)
    corners = [(-1920, 40), (0, 0)]
    screens = (Screen(), Screen(number=1), Screen(name="Booth"), Screen(name="Desk", number=1))
    assert [monitors.index_among(corners, each) for each in screens] == [1, 0, 0, 1]
    del main_first[1]
    with pytest.raises(LabappError, match='no screen "Booth": this computer has "Desk"'):
        monitors.index_among(corners[1:], Screen(name="Booth"))


def test_a_photograph_is_turned_as_its_camera_says(tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("RGB", (40, 10)).save(tmp_path / "photo.jpg", exif=turned)
    assert read_picture(tmp_path / "photo.jpg", (200, 200)).shape == (40, 10, 3)


def test_an_unreadable_picture_is_named(tmp_path):
    (tmp_path / "bad.jpg").write_bytes(b"no picture")
    with pytest.raises(LabappError, match=r"bad\.jpg cannot be shown"):
        read_picture(tmp_path / "bad.jpg", (200, 200))
