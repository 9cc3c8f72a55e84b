import re
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import nodal_solve

from spicesn import Crossbar, InputError, SimulationError


def array(rng, rows, columns, empty=0.0):
    return np.where(rng.random((rows, columns)) < empty, np.inf, rng.uniform(3e3, 5e3, (rows, columns)))


@given(
    st.integers(1, 9),
    st.integers(1, 9),
    st.sampled_from([0, 0.5, 0.95]),
    st.sampled_from([0.01, 3, 2000]),
    st.sampled_from([0.1, 40, 9000]),
)
def test_currents_and_voltages_match_a_nodal_solve(rows, columns, empty, row_wire, column_wire):
    rng = np.random.default_rng(rows * columns)
    ohms, volts = array(rng, rows, columns, empty), rng.uniform(0.01, 0.2, rows)
    crossbar, (amps, *nodes) = Crossbar(ohms, row_wire, column_wire), nodal_solve(ohms, row_wire, column_wire, volts)
    assert np.allclose(crossbar.currents(volts), amps, rtol=1e-9, atol=1e-20)
    assert np.allclose(crossbar.node_voltages(volts), nodes, rtol=1e-9, atol=1e-13)


def test_wires_that_lose_most_of_the_current():
    rng = np.random.default_rng(0)
    ohms, volts = array(rng, 17, 30), rng.uniform(0, 0.2, 17)
    exact = nodal_solve(ohms, 400, 150, volts)[0]
    assert exact.sum() < 0.05 * (volts @ (1 / ohms)).sum()
    assert np.allclose(Crossbar(ohms, row_wire=400, column_wire=150).currents([volts]), [exact], rtol=1e-9, atol=0)


def test_a_large_batch_equals_its_examples_and_ideal_wires_give_ohm_s_law():
    rng = np.random.default_rng(0)
    ohms, volts = array(rng, 6, 11, 0.3), rng.uniform(-1, 1, (40, 6))
    assert np.allclose(Crossbar(ohms).currents(volts), volts @ (1 / ohms), rtol=1e-10, atol=0)
    one_by_one = [Crossbar(ohms, 5, "2R2").currents(example) for example in volts]
    assert np.allclose(Crossbar(ohms, 5, 2.2).currents(volts), one_by_one, rtol=1e-9, atol=0)


def test_its_netlist_gives_the_same_currents_in_ngspice(tmp_path):
    rng = np.random.default_rng(0)
    crossbar, volts = Crossbar(array(rng, 4, 7, 0.3), 50, 20), rng.uniform(0, 0.2, 4)
    (tmp_path / "deck.cir").write_text(crossbar.netlist(volts))
    printed = subprocess.run(["ngspice", "-b", "deck.cir"], cwd=tmp_path, capture_output=True, text=True, check=True)
    amps = [float(value) for value in re.findall(r"i\(vcol\d+\) = (\S+)", printed.stdout)]
    assert np.allclose(amps, crossbar.currents(volts), rtol=1e-9, atol=0)


def test_the_picture_shows_the_drop():
    figure = Crossbar([[1000.0]], 100, 400).plot([1.5])
    assert [axis.images[0].get_array().item() for axis in figure.axes[:3]] == pytest.approx([0.1, 0.4, 0.5])


def test_wires_that_cannot_be_solved_are_an_error():
    with pytest.raises(SimulationError, match="converge"):
        Crossbar(np.full((3, 3), 1e-300), 1e-300, 1e-300).currents(np.full(3, 1e99))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Crossbar([1, 2]), "shape"),
        (lambda: Crossbar([[1, -2]]), r"resistances\[0, 1\]"),
        (lambda: Crossbar([[np.nan]]), r"resistances\[0, 0\]"),
        (lambda: Crossbar([[1j]]), "real"),
        (lambda: Crossbar([[1]], row_wire=-1), "row_wire"),
        (lambda: Crossbar([[1, 2]]).currents([[1, 2]]), r"\(examples, 1\)"),
        (lambda: Crossbar([[1]]).currents([np.inf]), "finite"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
