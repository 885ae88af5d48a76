import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psygain.analysis.data import read_measured_forces, read_series
from psygain.core import DataError


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(content):
        path = tmp_path_factory.mktemp("table") / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@given(
    rows=st.lists(st.tuples(*[st.integers(0, 999).map(lambda n: n / 100)] * 2), min_size=1, max_size=5),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,"]),
    top=st.sampled_from(["", "\ufeff", "Force matching, day 1; target\n\n"]),
    header=st.sampled_from([("target", "force"), (" Target Force", "FORCE ")]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    quote=st.sampled_from(["", '"']),
    spare=st.integers(0, 2),
)
def test_a_table_reads_the_same_however_it_was_saved(saved, rows, marks, top, header, newline, quote, spare):
    separator, decimal = marks
    cells = [header, *([str(value).replace(".", decimal) for value in row] for row in rows), ["", ""]]
    text = top + newline.join(separator.join(quote + cell + quote for cell in row) + separator * spare for row in cells)
    np.testing.assert_array_equal(read_measured_forces(saved(text))[["target", "force"]], rows)


def test_own_names_groups_filters_and_missed_responses(saved):
    path = saved("id,hand,goal,pressed\n007,left,1,1.5\n007,right,1,9\n=A1,Left,2,NA\n=A1,left,2,\n")
    table = read_measured_forces(path, {"target": "goal", "force": "pressed", "group": "id"}, {"hand": "left"})
    assert table["group"].tolist() == ["007", "=A1", "=A1"]
    np.testing.assert_array_equal(table["force"], [1.5, np.nan, np.nan])


@pytest.mark.parametrize(("text", "expected"), [
    ("intention\n0,5\n1\n", {"intention": [0.5, 1]}),
    ("time,External force\n0.1,\N{MINUS SIGN}1e-2\n0.2,0\n", {"external_force": [-0.01, 0]}),
    ("note,external_force,intention\nx,1,2\n", {"intention": [2], "external_force": [1]}),
])  # fmt: skip
def test_series(saved, text, expected):
    assert read_series(saved(text)).to_dict("list") == expected


@pytest.mark.parametrize(("read", "content", "message"), [
    (read_measured_forces, "", "is empty"),
    (read_measured_forces, "target,force\n", "no rows"),
    (read_measured_forces, "target,pressed\n1,2", "--column force=NAME"),
    (read_measured_forces, "target,force,Force\n1,2,3", "could each be meant"),
    (read_measured_forces, "target,force\n1,2\n1,5,2,5", "line 3: 4 cells"),
    (read_measured_forces, "target,force\n1,2 N", "line 2: 'force' is '2 N'"),
    (read_measured_forces, "target,force\n1,inf", "finite number"),
    (read_measured_forces, "target,force\n,2", "line 2: 'target' is ''"),
    (read_measured_forces, "target,force\n1,-999", "missed response"),
    (read_measured_forces, "target,force\n1,", "every force is missing"),
    (read_measured_forces, "target\tforce\n1\t1,250", "decimals or thousands"),
    (read_measured_forces, "target;force\n1;1,5\n1;1.250", "one decimal mark"),
    (read_measured_forces, 'target,force,group\n1,2,"a\n2,3,b\n3,4,c\n', "unclosed quote"),
    (read_measured_forces, "target,force\n1,2".encode("utf-16"), "not UTF-8"),
    (read_measured_forces, "group,target,force\na,1,2\nTotal,1,2", "line 3 looks like a summary"),
    (read_series, "intention,external\n1,2", "--column external_force=NAME"),
    (read_series, "intention,external_force\n1,\n", "line 2: 'external_force' is ''"),
    (read_series, "intention\n1\n\n2", "line 3 is empty"),
    (read_series, "bin,intention\n0,1\n1,1\n3,1", "line 4.*equal steps"),
    (read_series, "0,0\n1,0", "no column 'intention'"),
])  # fmt: skip
def test_what_is_ambiguous_is_refused_with_its_cause(saved, read, content, message):
    with pytest.raises(DataError, match=message):
        read(saved(content))
