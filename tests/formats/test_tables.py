import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labapp.errors import LabappError
from labapp.formats.tables.read_table import numeric_column, read_table
from labapp.formats.tables.write_table import write_csv

CLEAN = "id,name,valence,set\n2352.1,Küss,7.27,9\n007,Snake,,12\n1019,Dog,-3.5,1\n"
SAVED_AS = {
    "tabs": CLEAN.replace(",", "\t").encode(),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "quoted decimal commas": CLEAN.replace("7.27", '"7,27"').replace("-3.5", '"-3,5"').encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "E-Prime's Unicode": CLEAN.replace(",", "\t").encode("utf-16"),
    "Excel on Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "bare CR": CLEAN.replace("\n", "\r").encode(),
    "empty rows": ("\n" + CLEAN.replace("\n", "\n,,,\n\n")).encode(),
    "title": ("Norms, all raters, 2008, final\nid,7\n" + CLEAN).encode(),
    "letter case": CLEAN.replace("id,name,valence", "ID, Name ,VALENCE").encode(),
    "dot for missing": CLEAN.replace(",,", ",.,").encode(),
    "trailing separator": CLEAN.replace("\n", ",\n").encode(),
    "ids as floats": CLEAN.replace("1019", "1019.0").encode(),
    "grouped digits": CLEAN.replace("1019", '"1,019"').encode(),
    "a total": (CLEAN + "Total,,3.77,22\n").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
}


def read(tmp_path, content, **how):
    path = tmp_path / "a täble.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, **how)


def assert_is_the_clean_table(table):
    assert list(table.columns) == ["id", "name", "valence", "set"]
    assert table["id"].tolist() == ["2352.1", "007", "1019"]
    assert table["name"].tolist() == ["Küss", "Snake", "Dog"]
    np.testing.assert_array_equal(table["valence"], [7.27, np.nan, -3.5])
    assert table["set"].tolist() == [9, 12, 1]


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, how):
    table = read(tmp_path, SAVED_AS[how], expected=["name", "valence"], text=["id"])
    assert_is_the_clean_table(table)


def test_the_sheet_with_the_expected_names_is_read(tmp_path):
    path = tmp_path / "norms.xlsx"
    rows = [
        ["Norms", "", "", ""],
        [""] * 4,
        ["ID", "name", "valence", "set"],
        [2352.1, "Küss", 7.27, 9],
    ]
    rows += [["007", "Snake", ".", 12.0], [1019.0, "Dog", -3.5, 1]]
    with pd.ExcelWriter(path) as book:
        pd.DataFrame([["Read me"]]).to_excel(book, sheet_name="About", header=False, index=False)
        pd.DataFrame(rows).to_excel(book, sheet_name="All", header=False, index=False)
    assert_is_the_clean_table(read_table(path, ["valence"], text=["id"]))


def test_rtf_under_a_txt_name(tmp_path):
    text = (
        "{\\rtf1\\ansi\n{\\fonttbl\\f0\\fswiss Helvetica;}\n{\\colortbl;\\red255;}\n\\margl1440\n"
        "\\pard\\tx720\n\n\\f0\\fs24 \\cf0 desc\tIAPS\tvalmn\tdom1mn\tset\\\n"
        "Lamp\t1\t3.5\t.\t12\\\nCup\t2.1\t7.25\t5.5\t9}"
    )
    table = read(tmp_path, text, expected=["valmn"], text=["iaps"])
    assert table.fillna(0).to_numpy().tolist() == [
        ["Lamp", "1", 3.5, 0, 12],
        ["Cup", "2.1", 7.25, 5.5, 9],
    ]
    assert table.columns[0] == "desc"


def test_an_empty_first_header_cell(tmp_path):
    table = read(tmp_path, ",Theme,mean\rI1,Acorns,4.5\rI2,Beach,5.5\r")
    assert table.iloc[0].to_dict() == {"column_1": "I1", "Theme": "Acorns", "mean": 4.5}


def test_a_number_that_reads_two_ways_is_not_guessed(tmp_path):
    table = read(tmp_path, "trial\tonset\n1\t1,500\n2\t12,250\n")
    with pytest.raises(LabappError, match=r"'1,500' in data row 1"):
        numeric_column(table, "onset", tmp_path)
    assert read(tmp_path, "a\tonset\n0.5\t1,500\n")["onset"][0] == 1500
    assert read(tmp_path, "a\tonset\n0,5\t1,500\n")["onset"][0] == 1.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"a,b\n1,5,2,5\n", "has 4 cells"),
        (b"a,A\n1,2\n", "two columns"),
        (b"\x89PNG\0\0\0", "not a table"),
        (b"PK\x03\x04 no zip", "workbook"),
        (gzip.compress(b"a,b\n" * 999, mtime=0)[:-9], "damaged"),
        (b'a,b\n"1,2\n3,4\n', "damaged"),
    ],
)
def test_bad_tables_name_their_cause(tmp_path, content, cause):
    with pytest.raises(LabappError, match=cause):
        read(tmp_path, content, expected=["a"])


def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("labapp.formats.tables.read_table.MAX_TABLE_BYTES", 2**20)
    with pytest.raises(LabappError, match="too large"):
        read(tmp_path, gzip.compress(b"0,0\n" * 2**20))


@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from(",\t"))
def test_floats_come_back_exactly(tmp_path, values, separator):
    write_csv(pd.DataFrame({"trial": 1, "x": values}), tmp_path / "t.csv", separator)
    assert read_table(tmp_path / "t.csv")["x"].tolist() == values


@given(st.text("=+-@'\t;,\" aµ1\n", min_size=1).map(lambda text: text.strip() + "z"))
def test_text_is_no_formula_and_comes_back(tmp_path, text):
    path = tmp_path / "t.csv"
    write_csv(pd.DataFrame({"note": [text], "=x": [-1.5]}), path)
    with path.open(encoding="utf-8", newline="") as file:
        header, (note, number) = csv.reader(file)
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in (*header, note))
    assert number == "-1.5"
    assert read_table(path, text=["note"]).iloc[0].to_dict() == {"note": text, "=x": -1.5}


@given(st.binary(max_size=200) | st.text(',;\t"\r\n\\{}.a1-', max_size=80).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(tmp_path, content):
    try:
        assert read(tmp_path, content, expected=["a"]).columns.is_unique
    except LabappError as error:
        assert "a täble.csv" in str(error)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ["příjemný", "nepříjemný"]),
        ("cp1250", ["żółw", "wąż"]),
        ("cp1251", ["змея", "кот"]),
        ("cp1252", ["µS", "°C"]),
        ("cp1253", ["φόβος", "χαρά"]),
        ("utf-16-le", ["Küss", "快"]),
    ],
)
def test_a_few_words_among_many_numbers_keep_their_letters(tmp_path, encoding, words):
    rows = [f"{n};{name}" for n, name in enumerate(["plain"] * 30_000 + words)]
    table = read(tmp_path, "\r\n".join(["onset;name", *rows]).encode(encoding))
    assert table["name"].tolist()[-2:] == words


@pytest.mark.parametrize("remark", ["tired, slow", "1,5"])
def test_a_comma_in_a_remark_says_nothing_of_the_numbers(tmp_path, remark):
    table = read(tmp_path, f"onset;remark\n1.500;{remark}\n12.250;fine\n")
    assert table["onset"].tolist() == [1.5, 12.25]
    assert read(tmp_path, "onset;remark\n1,500;a\n12,250;b\n")["onset"].tolist() == [1.5, 12.25]


def test_a_last_row_called_sum_stays_unless_it_adds_up(tmp_path):
    rows = "name,onset,duration\nMoon,10,6\nStar,30,6\n"
    assert len(read(tmp_path, rows + "Sum,50,6\n")) == 3
    assert len(read(tmp_path, rows + "Sum,40,12\n")) == 2
