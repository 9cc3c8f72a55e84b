"""Each non-ideality against an answer derived by hand, and the two engines against each other."""

import numpy as np
import pytest
from conftest import Bench, tiny
from oracles import esn_states, nodal_solve

import spicesn
from spicesn.chip.fluctuations import amplifier_noise
from spicesn.design.effects import effects
from spicesn.esn.converters import quantise

ANALOG = [
    {"array.row_wire": 20, "array.column_wire": 7, "array.tile": 5},
    {"array.unused": "passive", "array.column_wire": 7},
    {"array.unused": "1t1r", "array.column_wire": 7},
    {"variation.spread": 0.1},
    {"variation.programming_error": 0.05},
    {"variation.levels": 3, "device.r_on": "4k"},
    {"variation.stuck_on": 0.03, "device.r_on": "4k"},
    {"variation.stuck_off": 0.2},
    {"variation.read_noise": 0.02},
    {"variation.age": 1e4, "variation.drift": 0.01, "variation.drift_spread": 0.01},
    {"variation.temperature": 85, "variation.temperature_coefficient": 2e-3},
    {"programming.method": "pulses", "programming.tolerance": 0.05},
    {"periphery.driver_resistance": 200},
    {"periphery.amplifier_gain": 50},
    {"periphery.amplifier_bandwidth": 1e7},
    {"periphery.amplifier_bandwidth": 4e7, "periphery.amplifier_noise": 3e-8},
    {"periphery.amplifier_offset": 1e-3},
    {"periphery.amplifier_swing": 0.1},
    {"periphery.amplifier_mismatch": 0.05},
    {"periphery.neuron_offset": 2e-3, "periphery.neuron_mismatch": 0.05},
    {"periphery.hold_capacitance": "50f"},
    {"periphery.hold_droop": 4e5},
]
EVERYTHING = {key: value for keys in ANALOG for key, value in keys.items()}
QUIET = {"reservoir.noise": 0, "variation.read_disturb": False}


@pytest.mark.parametrize("keys", [*ANALOG, EVERYTHING], ids=lambda keys: next(iter(keys)) + "+" * (len(keys) - 1))
def test_it_has_an_effect_on_which_the_engines_agree(ngspice, keys):
    bench = Bench(tiny(keys), steps=12)
    native, consumption = bench.native(), bench.engine.consumption
    assert abs(native - bench.ngspice(ngspice, level=1)).max() < 4e-4
    assert bench.engine.consumption.peak_amps == pytest.approx(consumption.peak_amps, rel=0.05)
    assert abs(native - bench.ideal()).max() > 2e-3


@pytest.mark.parametrize("periods", [1e4, 1e7])
def test_an_amplifier_far_faster_than_the_clock(ngspice, periods):
    bench = Bench(tiny({"clock.period": 1e-3, "periphery.amplifier_bandwidth": periods / 1e-3}), steps=12)
    assert abs(bench.native() - bench.ngspice(ngspice, level=2)).max() < 1e-5


def test_every_effect_is_off_by_default_and_tested_here():
    digital = {"periphery.dac_bits": 8, "periphery.adc_bits": 8, "periphery.readout_bits": 8}
    assert not any(effect.settings for effect in effects(tiny()))
    assert all(effect.settings for effect in effects(tiny(EVERYTHING | digital)))


def test_the_engines_adc_codes_differ_by_at_most_one():
    keys = {"periphery.dac_bits": 7, "periphery.adc_bits": 9, "periphery.amplifier_gain": 100, "variation.spread": 0.05}
    runs = [spicesn.run(tiny(keys | {"engine": engine})) for engine in ("ngspice", "native")]
    codes = [run.arrays["circuit_states"] * 256 - 0.5 for run in runs]
    assert np.array_equal(codes[0], codes[0].round()) and abs(codes[0] - codes[1]).max() <= 1
    assert np.array_equal(runs[0].arrays["applied_inputs"][:120], quantise(runs[0].arrays["inputs"], 7, 4))


def assert_is_network(bench, weights, w_in=None, bias=None, atol=1e-8):
    n = bench.network
    exact = esn_states(
        weights, n.w_in if w_in is None else w_in, n.bias if bias is None else bias, n.leak, bench.inputs
    )
    assert abs(bench.native() - exact).max() < atol


def cell_weights(bench):
    """(neuron, row, column of the pair): each cell's share of a weight."""
    chip, shares = bench.chip, np.zeros((8, 8, 2))
    shares[chip.layout.column // 2, chip.layout.row, chip.layout.column % 2] = chip.cells.target
    return shares * chip.amplifiers.feedback_resistance


def test_driver_resistance_divides_each_row():
    bench = Bench(tiny(QUIET | {"periphery.driver_resistance": 500}))
    load = cell_weights(bench).sum(axis=(0, 2)) / bench.chip.amplifiers.feedback_resistance
    assert_is_network(bench, bench.network.weights.toarray() / (1 + 500 * load))


def test_finite_gain_and_offset_are_those_of_an_inverting_amplifier():
    bench = Bench(tiny(QUIET | {"periphery.amplifier_gain": 30, "periphery.amplifier_offset": 2e-3}))
    n, cells, amplifiers = bench.network, cell_weights(bench), bench.chip.amplifiers
    fixed = np.stack([np.maximum(sign * np.c_[n.w_in, n.bias], 0) for sign in (1, -1)], axis=2)
    noise_gain = 1 + cells.sum(axis=1) + fixed.sum(axis=1)
    gain = np.array([1, -1]) / (1 + noise_gain / 30)
    offset = np.zeros(16)
    offset[amplifiers.column] = amplifiers.offset * 31 / 30  # at the op-amp's input
    shift = -(gain * noise_gain * offset.reshape(8, 2)).sum(axis=1) / 0.1
    w_in, bias = (fixed * gain[:, None]).sum(axis=2).T
    assert_is_network(bench, (cells * gain[:, None]).sum(axis=2), w_in, bias + shift)


def test_mismatch_scales_each_amplifier_and_shifts_and_scales_each_activation():
    keys = {"amplifier_mismatch": 0.05, "neuron_mismatch": 0.1, "neuron_offset": 3e-3}
    bench = Bench(tiny(QUIET | {"periphery": keys}))
    n, chip, gain = bench.network, bench.chip, np.zeros(16)
    gain[chip.amplifiers.column] = chip.amplifiers.mismatch
    gain = gain.reshape(8, 2) * [1, -1] * chip.neuron_mismatch.gain[:, None]
    fixed = np.stack([np.maximum(sign * np.c_[n.w_in, n.bias], 0) for sign in (1, -1)], axis=2)
    w_in, bias = (fixed * gain[:, None]).sum(axis=2).T
    weights = (cell_weights(bench) * gain[:, None]).sum(axis=2)
    assert_is_network(bench, weights, w_in, bias + chip.neuron_mismatch.offset / 0.1)
    many = large({"periphery": keys})[0]
    drawn = np.log(many.amplifiers.mismatch), np.log(many.neuron_mismatch.gain), many.neuron_mismatch.offset
    assert [values.std() for values in drawn] == pytest.approx(list(keys.values()), rel=0.2)


def test_swing_clips_each_amplifier():
    bench = Bench(tiny(QUIET | {"periphery.amplifier_swing": 0.03}), steps=1)
    n = bench.network
    parts = np.c_[n.w_in * bench.inputs[0], n.bias]
    plus, minus = (
        np.clip((sign * parts * (sign * np.c_[n.w_in, n.bias] > 0)).sum(axis=1), -0.3, 0.3) for sign in (1, -1)
    )
    assert np.allclose(bench.native()[0], n.leak * np.tanh(plus - minus))


def test_bandwidth_is_one_pole_through_both_phases():
    bench = Bench(tiny(QUIET | {"periphery.amplifier_bandwidth": 4e6}))
    n, left = bench.network, np.exp(-2 * np.pi * 4e6 * 50e-9)
    x, lagged = np.zeros(8), np.zeros(8)
    for u, state in zip(bench.inputs, bench.native(), strict=True):
        lagged = left * lagged + (1 - left) * (n.weights @ x + n.w_in @ u + n.bias)
        x = (1 - n.leak) * x + n.leak * np.tanh(lagged)
        lagged = left * lagged + (1 - left) * (n.weights @ x + n.w_in @ u + n.bias)
        assert np.allclose(state, x, atol=1e-9)


def test_droop_shrinks_the_held_state_for_half_a_period():
    bench = Bench(tiny(QUIET | {"periphery.hold_droop": 2e6}))
    n, x = bench.network, np.zeros(8)
    for u, state in zip(bench.inputs, bench.native(), strict=True):
        x = x * np.exp(-0.1)
        x = (1 - n.leak) * x + n.leak * np.tanh(n.weights @ x + n.w_in @ u + n.bias)
        assert np.allclose(state, x, atol=1e-9)


def test_temperature_and_retention_scale_the_conductance():
    warm = {"variation.temperature": 77, "variation.temperature_coefficient": 2e-3}
    bench = Bench(tiny(QUIET | warm | {"variation.age": 999, "variation.drift": 0.02}))
    assert_is_network(bench, bench.network.weights * np.exp(0.1 - 0.06))


def test_a_transistor_is_in_series_when_on_and_leaks_when_off():
    keys = {"array.unused": "1t1r", "array.access_on": "2k", "array.access_off": "1Meg"}
    bench = Bench(tiny(QUIET | keys | {"variation.spread": 0.3}))
    chip, amps = bench.chip, np.zeros((16, 8))
    transistor = np.where(np.arange(128) < 26, 2e3, 1e6)
    amps[chip.layout.column, chip.layout.row] = 1 / (transistor + 1 / (chip.cells.gain * chip.cells.target))
    assert_is_network(bench, (amps[::2] - amps[1::2]) * chip.amplifiers.feedback_resistance)


def test_a_passive_array_loads_the_wires_with_r_off():
    bench = Bench(tiny(QUIET | {"array.unused": "passive", "array.row_wire": 9, "array.column_wire": 4}))
    chip, ohms = bench.chip, np.full((8, 16), 16e3)
    used = slice(chip.cells.weights)
    ohms[chip.layout.row[used], chip.layout.column[used]] = 1 / chip.cells.target[used]
    amps = np.array([nodal_solve(ohms, 9, 4, volts)[0] for volts in np.eye(8)]).T
    assert_is_network(bench, (amps[::2] - amps[1::2]) * chip.amplifiers.feedback_resistance, atol=1e-7)


def large(keys):
    chip = Bench(tiny({"reservoir.neurons": 100, "device.r_off": "1Meg", "array.g_max": "100u"} | keys)).chip
    return chip, chip.conductance(chip.cells.states)


@pytest.mark.parametrize(
    ("keys", "deviation"),
    [
        ({"variation.spread": 0.1}, 0.1),
        ({"variation.programming_error": 0.03}, 0.03),
        ({"variation.age": 99, "variation.drift_spread": 0.02}, 0.04),
    ],
)
def test_random_variation_has_its_stated_size_and_follows_the_die(keys, deviation):
    chip, conductance = large(keys)
    assert np.log(conductance / chip.cells.target).std() == pytest.approx(deviation, rel=0.05)
    assert not np.allclose(conductance, large(keys | {"die": 1})[1], rtol=1e-3)


def test_cells_whose_error_goes_past_the_end_of_the_range_are_counted():
    run = spicesn.run(tiny({"engine": "native", "variation.programming_error": 0.5}))
    at_r_off = (run.arrays["start_conductance"] < 1 / 16e3).sum()
    assert run.results.cells_at_range_end == at_r_off > 2
    assert any(f"range in {at_r_off} of 26 cells" in sentence for sentence in run.summary().sentences)


def test_one_source_of_variation_changes_no_other():
    alone, both = large({"variation.spread": 0.1})[0], large({"variation.spread": 0.1, "variation.stuck_on": 0.1})[0]
    assert np.array_equal(alone.cells.gain, both.cells.gain)


def test_stuck_cells_sit_at_the_ends_and_never_move():
    _, conductance = large({"variation.stuck_on": 0.05, "variation.stuck_off": 0.2})
    assert np.isclose(conductance, 1e-2).mean() == pytest.approx(0.05, abs=0.012)
    assert np.isclose(conductance, 1e-6).mean() == pytest.approx(0.2, abs=0.02)
    bench = Bench(tiny({"variation.stuck_off": 0.3, "clock.period": 1e-2}))
    bench.native()
    assert np.array_equal(bench.engine.state.devices == bench.chip.cells.states, bench.chip.cells.stuck)


def test_finite_levels_are_evenly_spaced_from_r_off():
    keys = {"reservoir.weights": "uniform", "array.mapping": "pair", "device.r_on": "10k", "variation.levels": 4}
    _, conductance = large(keys)
    assert np.allclose(np.unique(conductance.round(12)), [1e-6, 34e-6, 67e-6, 100e-6])


def residual(bench):
    """What each step adds to the equation of the network, with leak 1, and the step's tanh argument."""
    n, states = bench.network, bench.native()
    drive = states[:-1] @ n.weights.T + bench.inputs[1:] @ n.w_in.T + n.bias
    return states[1:] - np.tanh(drive), np.arctanh(np.clip(states[1:], -0.999999, 0.999999)) - drive, states[:-1]


def test_kt_over_c():
    keys = {"reservoir.leak": 1, "periphery.hold_capacitance": "1p"}
    assert residual(Bench(tiny(QUIET | keys), steps=2000))[0].std() * 0.1 == pytest.approx(
        np.sqrt(2) * 64.4e-6, rel=0.03
    )


def test_amplifier_noise_is_density_times_noise_gain_times_root_bandwidth():
    keys = {"reservoir.leak": 1, "periphery.amplifier_noise": 1e-8, "periphery.amplifier_bandwidth": 1e9}
    bench = Bench(tiny(QUIET | keys), steps=3000)
    n, feedback = bench.network, bench.chip.amplifiers.feedback_resistance
    weights = np.c_[n.weights.toarray(), n.w_in, n.bias]
    gains = np.array([1 + np.maximum(sign * weights, 0).sum(axis=1) for sign in (1, -1)])
    density = ((1e-8 * gains) ** 2 + 4 * 1.380649e-23 * 300.15 * feedback * gains) * (gains > 1)
    volts = np.sqrt(density.sum(axis=0) * np.pi / 2 * 1e9)
    assert np.allclose(amplifier_noise(bench.chip), volts)
    assert np.allclose(residual(bench)[1].std(axis=0) * 0.1, volts, rtol=0.06)


def test_read_noise_is_independent_on_each_device():
    bench = Bench(tiny(QUIET | {"reservoir.leak": 1, "variation.read_noise": 0.01}), steps=3000)
    _, error, rows = residual(bench)
    assert (error / np.sqrt(rows**2 @ bench.network.weights.toarray().T ** 2)).std() == pytest.approx(0.01, rel=0.03)


def test_energy_and_peak_current_are_v_squared_g(ngspice):
    bench = Bench(tiny(QUIET), steps=200)
    rows = 0.1 * bench.ideal()[:, bench.chip.layout.row]
    fixed = abs(np.c_[bench.network.w_in, bench.network.bias]).sum(axis=0) / bench.chip.amplifiers.feedback_resistance
    rows = np.c_[rows, 0.1 * bench.inputs, np.full(200, 0.1)]
    siemens = np.append(bench.chip.cells.target, fixed)
    # The rows of one step last until the middle of the next, under the next input.
    later = np.c_[rows[:-1, :-2], rows[1:, -2:]]
    for simulate in (bench.native, lambda: bench.ngspice(ngspice)):
        simulate()
        joules, amps = bench.engine.consumption
        assert joules == pytest.approx((rows**2 @ siemens).mean() * 1e-7, rel=0.01, abs=0)
        assert amps == pytest.approx((abs(np.vstack([rows, later])) @ siemens).max(), rel=1e-3)


def test_write_and_verify_cancels_spread_and_reports_the_cells_it_cannot_set():
    chip = Bench(tiny({"programming.method": "pulses", "variation.spread": 0.05, "variation.stuck_off": 0.2})).chip
    error, cells = abs(chip.conductance(chip.cells.states) / chip.cells.target - 1), chip.cells
    assert cells.stuck.any() and np.array_equal(cells.failed, cells.stuck)
    assert error[~cells.stuck].max() <= 0.01 and set(cells.pulses[cells.stuck]) == {200}


def test_equal_pulses_take_the_flux_of_the_exact_solution():
    keys = {"programming.method": "pulses", "programming.shortest_pulse": 1e-3, "programming.longest_pulse": 1e-3}
    cells = Bench(tiny(keys | {"programming.max_pulses": 1000})).chip.cells
    # dx/dt = k (1 - x^2) / R under one volt
    seconds = (16e3 * np.arctanh(cells.states) + 15.9e3 / 2 * np.log(1 - cells.states**2)) / 1e4
    assert np.allclose(cells.pulses * 1e-3, seconds, rtol=1e-6) and not cells.failed.any()


def test_half_select_disturbs_a_passive_array_of_devices_without_a_threshold():
    def unused_states(unused):
        cells = Bench(tiny({"programming.method": "pulses", "array.unused": unused})).chip.cells
        return cells.states[cells.weights :]

    assert unused_states("passive").max() > 0.1
    assert unused_states("1t1r").max() < 1e-9
