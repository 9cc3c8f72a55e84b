import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import datetime

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from spicesn.base.errors import InputError
from spicesn.tables import limits, read_table

CLEAN = "t,v\n0,1.5\n0.5,-2.25\n1,1234.5\n"
SAME_AS_CLEAN = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": "t;v\n0;1,5\n0,5;-2,25\n1;1.234,5\n",
    "quotes": '"t","v"\n"0","1,5"\n"0,5","-2,25"\n"1","1234,5"\n',
    "typography": CLEAN.replace("-", "−").replace("1234", "1\xa0234").encode("utf-8-sig"),
    "prefixes": CLEAN.replace("1234.5", "1.2345k"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "title": '"Run 3" of 4,\n,\n' + CLEAN,
    "preamble": "Model,DSO 1\nPoints,3\nDate,2024-01-31\nGain,1.0\nOffset,0\n" * 3 + CLEAN,
    "groups": "Clock,Probe\n" + CLEAN,
    "unit row": CLEAN.replace("v\n", "v\n(s),[V]\n"),
    "comments": '# a "quote\n' + CLEAN.replace("0.5,", "% 7,7\n0.5,"),
    "commented header": "# made today\n# " + CLEAN.replace(",", " "),
    "repeated header": CLEAN.replace("0.5,", "t,v\n0.5,"),
    "empty rows": CLEAN.replace("\n", "\n\n,\n  \n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "footer": CLEAN + "Total,1233.75\nEnd of data\n",
    "ngspice print": "  rc 1\n----\nIndex   t   v  \n----\n0\t0\t1.5\t\n\f\nIndex   t   v  \n----\n"
    "1\t5e-1\t-2.25\t\n2\t1\t1234.5\t\n",
    "B1500": "Dimension1, 3, 3\nDataName, t, v\nDataValue, 0, 1.5\nDataValue, 0.5, -2.25\nDataValue, 1, 1234.5\n",
    "LTspice": CLEAN.replace(",", "\t").replace("v\n", "v\nStep Information: R=1K  (Run: 1/1)\n"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path)

    return read


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_untidy_files_read_as_the_clean_one(read, form):
    table = read(SAME_AS_CLEAN[form])
    assert table.column("T").numbers().tolist() == [0, 0.5, 1]
    assert table.column("v").numbers().tolist() == [1.5, -2.25, 1234.5]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("4427.326\n5.5\n", [[4427.326, 5.5]]),
        ("R\n4427,326\n5,5\n", [[4427.326, 5.5]]),
        ("R\n4k7\n1Meg\n", [[4700, 1e6]]),
        ("My own title\n 0.0 1.0\n 0.1 2.0\n", [[0, 0.1], [1, 2]]),
        ("Points,2\n\n0.0,1.0\n0.1,2.0\n", [[0, 0.1], [1, 2]]),
        ("0,86\n1,141\n2,95\n3,41\n", [[0, 1, 2, 3], [86, 141, 95, 41]]),
        (",0\n0,1.5\n1,2.5\n", [[0, 1], [1.5, 2.5]]),
        ("0\n1.0\n2.5\n", [[1, 2.5]]),
        ("0\n1\n2.5\n", [[0, 1, 2.5]]),
        ("t v\n0 1 # start\n1 2\n2 3\n", [[0, 1, 2], [1, 2, 3]]),
        ('Report\n""\n1.5\n2.5\n', [[1.5, 2.5]]),
        ("a;b\n0,5;1,234\n", [[0.5], [1.234]]),
        ("a;b\n1;973,350\n2;1 200,000\n", [[1, 2], [973.35, 1200]]),
        ("a;b\n1;973,350\n2;1'200.000\n", [[1, 2], [973350, 1200]]),
        ('a,b\n0.5,"1,234"\n', [[0.5], [1234]]),
    ],
)
def test_every_value_is_found(read, text, columns):
    assert [column.numbers().tolist() for column in read(text).columns] == columns


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t;v\n1;1,234\n2;5\n", r"line 2.*'1,234' is ambiguous. Write 1234 or 1\.2340"),
        ("t;v\n0,5;1.234\n1,5;5\n", r"line 2.*'1.234' is ambiguous"),
        ("12,5\n3,75\n", "line 1: '12,5' is ambiguous"),
        ("t;v\n1;1.5\n2;2,5\n", "line 3.*decimal mark"),
        ("t,v\n0,1.5\n1,1,234.5\n2,3.5\n", "line 3.*beyond"),
        ("0,1.5\n1,1,234.5\n2,3.5\n4,4.5\n5,5.5\n", "line 2.*beyond"),
        ("t,v\n0,1.5\n\n1,\n2,3\n", "line 4.*empty cell is a gap"),
        ("t,v\n0,#DIV/0!\n1,2\n", "line 2.*gap"),
        ("v\n1\n+9.9E+37\n", "line 3.*gap"),
        ("v\n#N/A\n2\n", "line 2.*gap"),
        ("t,v\n0,oops\n1,2\n2,3\n", "line 2.*'oops' is not a number"),
        ("v\nabout 1.5\n2\n3\n", "line 2.*not a number"),
        ("t v i\n0 1 2\n1 3\n2 4 5\n3 5 6\n", "line 3.*2 values"),
        ('v\n1\n""\n2\n', "line 3.*gap"),
        ('t,v,note\n0,1,"open\n1,2,x\n2,3,y\n', "line 2.*quote"),
        ("time\tV(a)\nStep Information: 1\n0\t1\nStep Information: 2\n0\t2\n", "line 4.*second table"),
        ("t,v\n", "no rows of numbers"),
        ("", "no rows of numbers"),
        ("\0\1\2", "not a text file"),
    ],
)
def test_what_is_unclear_is_refused_by_line(read, text, message):
    with pytest.raises(InputError, match=f"data.csv.*{message}"):
        read(text).columns[-1].numbers()


def test_bad_cells_matter_only_in_the_column_used(read):
    table = read("t,v,i\n0,1,n/a\n1,2,3\n2,3,4\n")
    assert table.column("v").numbers().tolist() == [1, 2, 3]
    np.testing.assert_array_equal(table.column("i").numbers(gaps=True), [np.nan, 3, 4])


@pytest.mark.parametrize(
    "header", ["t,I (mA)", "t,I[mA]", "t,I/mA", "t,I_mA", "t,I\ns,mA", "t,I\n,(milliamps)", 't,"I\n(mA)"']
)
def test_units_give_si_values(read, header):
    column = read(f"{header}\n0.5,2\n").column("i")
    assert column.in_si("A").tolist() == [0.002]
    with pytest.raises(InputError, match="not clearly a multiple of V"):
        column.in_si("V")


def test_units_are_told_from_names(read):
    table = read("time (\xb5s)  V(a)  I(V1)  R [MΩ]  I (MA)\n1 1 1 1 1\n".encode("utf-8-sig"))
    assert [column.name for column in table.columns] == ["time", "V(a)", "I(V1)", "R", "I"]
    assert [table.column(n).in_si(base)[0] for n, base in enumerate(["s", "V", "A", "ohm"], 1)] == [1e-6, 1, 1, 1e6]
    with pytest.raises(InputError, match="'MA'"):
        table.column(5).in_si("A")


def test_choosing_a_column(read):
    table = read("x-axis,1,2\nsecond,Volt,Volt\n-4.0E+00,-8.0E-03,1\n+3.9E+00,,\n")
    assert [table.column(choice).number for choice in ("X-Axis [Second]", "2", 3, "column 2")] == [1, 3, 3, 2]
    with pytest.raises(InputError, match="number of one column and the name of another"):
        table.column(2)
    with pytest.raises(InputError, match=r"no column 0.*column 1 'x-axis', column 2"):
        table.column(0)
    with pytest.raises(InputError, match="more than one column 'i'"):
        read("I (mA),I (uA)\n1,2\n").column("i")


@pytest.mark.parametrize(
    "dates",
    ["2024-01-02;2024-01-13", "02/01/2024;13/01/2024", "1/2/24;1/13/24", "2.1.2024;13.1.2024", "2-Jan-24;13-Jan-24"],
)
def test_dates(read, dates):
    column = read("day,v\n" + "".join(f"{date},1\n" for date in dates.split(";"))).column("day")
    assert column.dates().tolist() == [datetime(2024, 1, 2), datetime(2024, 1, 13)]


def test_an_ambiguous_date_is_refused(read):
    with pytest.raises(InputError, match=r"line 3.*'01/02/2024' is ambiguous.*2024-01-31"):
        read("day,v\n01/01/2024,1\n01/02/2024,2\n").column("day").dates()


def test_arrays(tmp_path):
    path = tmp_path / "data.npy"
    for array in ([1, 2], [[1], [2]], [[1, 2]], [[0, 1], [0, 2]], np.array([(0, 1), (0, 2)], "f8,i4")):
        np.save(path, array)
        assert read_table(path).columns[-1].numbers().tolist() == [1, 2]
    for array in ([{}], [1j], ["a"], [], np.ones((2, 2, 2))):
        np.save(path, array)
        with pytest.raises(InputError, match="Save"):
            read_table(path)


def test_workbooks(tmp_path):
    book = Workbook()
    book.active.append(["Settings", 5])
    sheet = book.create_sheet("Data")
    for row in (["Title"], [], ["day", "I (uA)"], [datetime(2024, 1, 2), 1.234], [datetime(2024, 1, 3), "2"]):
        sheet.append(row)
    book.save(tmp_path / "data.XLSX")
    table = read_table(tmp_path / "data.XLSX")
    assert table.column("i").in_si("A") == pytest.approx([1.234e-6, 2e-6])
    assert table.column("day").dates()[1] == np.datetime64("2024-01-03")
    assert table.column(1).lines.tolist() == [4, 5]
    assert "'Data'" in table.notes[0]


def test_limits(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="2,000,000 rows"):
        read("1\n" * 2_000_001)
    with pytest.raises(InputError, match="10,000 columns"):
        read("1.5," * 10_001)
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 1001)
    with pytest.raises(InputError, match="unpacked"):
        read_table(tmp_path / "big.xlsx")


def test_importing_is_cheap():
    code = "import sys, spicesn.tables; sys.exit(bool({'pandas', 'openpyxl'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


PIECES = [*'01.,;\t \n\n"#-e(|', "1,234", "2.5", "1e999", "nan", "t", "I (mA)", "ms", "2024-01", "1/2/24", "10:30"]


@settings(derandomize=True, max_examples=200, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.binary() | st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=40).map("".join),
    st.sampled_from(["a.csv"] * 6 + ["a.npy", "a.xlsx"]),
)
def test_no_file_gives_a_traceback(read, content, name):
    with suppress(InputError):
        for column in read(content, name).columns:
            for use in (column.numbers, column.dates, lambda column=column: column.in_si("A", gaps=True)):
                with suppress(InputError):
                    assert len(use()) == len(column.lines)
