"""A questionnaire's table is read as people and spreadsheets write it."""

import unicodedata

import pytest

from labapp.errors import LabappError
from labapp.study.stimuli.item_table import read_items

PLAIN = "item,text,points,first,score,reversed\na,A?,5,0,sum,no\nb,B?,5,1,sum,yes\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "items.csv").write_text(text, encoding="utf-8")
        return read_items(tmp_path / "items.csv")

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "item,text,points,first,score,reversed,comment,source\n"
        "a,A?,5,0,sum,no,ask Kim,ours\nb,B?,5,1,sum,yes,,ours\n",
        "item,text,points,first,score,reversed\n"
        "a,A?,5E+00,0E+00,sum,0E+00\nb,B?,5.00E+00,1E+00,sum,1E+00\n",
        "item;text;points;first;score;reversed\na;A?;5,00E+00;0,0;sum;\nb;B?;5,0;1;sum sum;x\n",
    ],
)
def test_extra_columns_and_other_notations_change_nothing(read, text):
    items = read(text)
    assert items == read(PLAIN)
    assert [(i.points, i.first, i.reversed) for i in items] == [(5, 0, False), (5, 1, True)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("reversed", "Reverse scored", "looks like the column reversed"),
        ("reversed", "umgepolt", "looks like the column reversed"),
        ("score", "scores", "looks like the column score"),
        ("A?,5", "A?,5.5", "'5.5' for points"),
        ("A?,5", "A?,inf", "'inf' for points"),
        ("yes", "2", "'2' for reversed"),
    ],
)
def test_what_could_spoil_a_score_is_refused(read, old, new, message):
    with pytest.raises(LabappError, match=message):
        read(PLAIN.replace(old, new))


@pytest.mark.parametrize("name", ["Müdigkeit", "ऊर्जा"])
def test_a_name_is_one_name_in_either_unicode_spelling(read, name):
    decomposed = unicodedata.normalize("NFD", name)
    items = read(f"item,text,points,score\n{decomposed}1,A?,5,{name}\nb,B?,5,{decomposed}\n")
    assert [item.scores for item in items] == [(name,), (name,)]
    assert items[0].item == f"{name}1"
