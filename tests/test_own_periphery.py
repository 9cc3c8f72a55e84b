"""A user's op-amp and neuron on the native engine, against the parts themselves in ngspice and against closed forms."""

import numpy as np
import pytest
from conftest import Bench, tiny

import spicesn
from spicesn.chip.fluctuations import amplifier_noise
from spicesn.engines.native import stepping
from spicesn.periphery import slice as slices
from spicesn.periphery.own import amplifier
from spicesn.spice.ngspice import Ngspice

OPAMP = """* A differential pair that slews, two poles, rails, and an output resistance.
.subckt amp p n vp vn out gbw=20meg slew=10meg second=10g cin=0 ro=50
Bin 0 a i={slew*1p}*tanh(v(p,n)*{6.2832*gbw/slew})
Ra a 0 {1e5/(6.2832*gbw*1p)}
Ca a 0 1p
Bclamp a 0 i=0.1*(max(v(a)-v(vp),0)+min(v(a)-v(vn),0))
G2 0 b a 0 1m
R2 b 0 1k
C2 b 0 {1/(6.2832*second*1k)}
Eo c 0 b 0 1
Ro c out {ro}
Cin n 0 {cin}
Ibias n 0 10n
.ends
"""
ONE_POLE = """.subckt amp p n vp vn out k=0 henry=20m
Rin p n 1g
Ggain 0 a q n 1m
Ra a 0 100meg
Ca a 0 100p
Eo b 0 a 0 1
Ro b out 50
Rq vp vn 100k
* Supply rejection through a network that takes a second to settle, and adds nothing at rest.
Ccouple vp r 1u
Rcouple r 0 1meg
Gsupply 0 a r 0 {1m*k}
* Common-mode rejection that falls with frequency.
Rcp p cm 1meg
Rcn n cm 1meg
Gcm 0 z cm 0 50n
Rz z y 1k
Lz y 0 {henry}
Eerror q p z 0 1
.ends
"""
PAIR = {"neuron": spicesn.load_design("transistor-neuron").neuron.model_dump(exclude_unset=True)}
SMALL = {"reservoir.neurons": 4, "reservoir.density": 0.5, "signal.train_steps": 40}


@pytest.fixture(scope="module")
def opamp(tmp_path_factory):
    def keys(rail=2.5, text=OPAMP, **parameters):
        (path := tmp_path_factory.mktemp("parts") / "amp.lib").write_text(text)
        return {"opamp": {"file": path, "pins": ["in+", "in-", rail, -rail, "out"], "parameters": parameters}}

    return keys


def assert_engines_agree(ngspice, keys, within, effect=0):
    bench = Bench(tiny(SMALL | keys), steps=20)
    states = bench.ngspice(ngspice, level=6)
    assert abs(bench.native() - states).max() < within
    assert abs(states - bench.ideal()).max() > effect
    agreement = spicesn.run(tiny(SMALL | keys | {"engine": "native"})).results.agreement
    assert agreement.agrees and agreement.slice_error < 3e-3


@pytest.mark.parametrize(
    ("part", "keys", "effect"),
    [
        ({"rail": 0.1}, {"clock.period": 1e-5, "periphery.amplifier_offset": 2e-3, "array.row_wire": 2}, 1e-2),
        ({"gbw": 2e6, "second": 2e7, "cin": "0.5p"}, {"clock.period": 1e-6}, 1e-2),
        ({"slew": 2e5}, {"clock.period": 5e-7}, 1e-2),
    ],
    ids=["clipping", "settling", "slewing"],
)
def test_an_opamp_s_model_follows_it(ngspice, opamp, part, keys, effect):
    assert_engines_agree(ngspice, opamp(**part) | keys, 1e-3, effect)


@pytest.mark.parametrize(
    "keys",
    [
        {"variation.temperature": 85},
        {"periphery.amplifier_bandwidth": 1e7},
        {"periphery": {"neuron_offset": 2e-3, "neuron_mismatch": 0.05, "amplifier_swing": 0.1, "hold_droop": 1e5}},
    ],
    ids=["hot", "behind a pole", "mismatch"],
)
def test_a_neuron_s_model_follows_it(ngspice, keys):
    assert_engines_agree(ngspice, PAIR | keys, 5e-4, effect=1e-2)


def test_both_parts_together_with_noise(ngspice, opamp):
    noise = {"periphery.amplifier_noise": 1e-8, "periphery.hold_capacitance": "1p", "variation.read_noise": 0.01}
    assert_engines_agree(ngspice, opamp() | PAIR | noise | {"clock.period": 2e-6}, 5e-4, effect=1e-3)


def test_the_preset_s_engines_agree_and_every_study_runs_natively(ngspice):
    design = spicesn.load_design("transistor-neuron", {"engine": "native", "signal.train_steps": 300})
    bench = Bench(design, steps=60)
    assert abs(bench.native() - bench.ngspice(ngspice, level=2)).max() < 5e-4
    varied = spicesn.load_design(design, {"periphery.neuron_offset": 1e-3, "readout.ridge": "auto"})
    study = spicesn.chip_yield(varied, chips=3, workers=1).results
    assert len(set(study.one_step_nrmse)) == 3 and study.decays and study.agreement.slice_error < 5e-4
    assert spicesn.budget(varied, dies=2, workers=1).results.items
    assert spicesn.tune(design, trials=2, seeds=1, workers=1).results.after.one_step_nrmse < 0.1


def test_a_pair_s_gain_falls_with_temperature_as_kt_over_q():
    def slope(celsius):
        curve = Bench(tiny(SMALL | PAIR | {"variation.temperature": celsius})).chip.slice_model.activation
        outputs = np.interp([0.1, 3.5], curve.drives, curve.outputs)
        return outputs[0] / outputs[1]

    exact = [np.tanh(0.1 * 300.15 / kelvin) / np.tanh(3.5 * 300.15 / kelvin) for kelvin in (300.15, 358.15)]
    assert slope(85) / slope(27) == pytest.approx(exact[1] / exact[0], rel=0.01)


def test_an_opamp_s_noise_has_the_bandwidth_of_its_closed_loop(opamp):
    keys = opamp(gbw=1e6, ro=1e-2) | {"periphery.amplifier_noise": 1e-6, "clock.period": 1e-4}
    chip = Bench(tiny(SMALL | keys)).chip
    noise_gain = 1 + chip.load.weights
    variance = (1e-6 * noise_gain) ** 2 * np.pi / 2 * 1e6 / noise_gain
    assert amplifier_noise(chip) == pytest.approx(np.sqrt(np.bincount(chip.amplifiers.neuron, variance)), rel=0.01)


def test_an_opamp_starts_at_its_operating_point(opamp):
    slow = {"clock.period": 1e-4, "variation.read_disturb": False}
    runs = [spicesn.run(tiny(SMALL | opamp(5, ONE_POLE, k=k) | slow)) for k in (0, -1e-4, 1e-4)]
    errors = [run.results.state_error_max for run in runs]
    assert errors == pytest.approx([errors[0]] * 3, abs=5e-5) and errors[0] < 1e-3


def test_a_part_that_no_model_follows_is_refused_natively_by_name(opamp):
    ringing = SMALL | opamp(second=2e6, cin="5p")
    with pytest.raises(spicesn.InputError, match=r"no model of amp in amp\.lib.*misses by.*--engine ngspice"):
        spicesn.run(tiny(ringing | {"engine": "native"}))
    with pytest.raises(spicesn.InputError, match="no model of amp"):
        spicesn.chip_yield(tiny(ringing | {"engine": "native"}), chips=2, workers=1)


def test_a_part_that_fails_under_the_test_drives_is_refused_natively_alone(opamp):
    fragile = ONE_POLE.replace("Rq vp", "Bfragile f 0 v=sqrt(0.09-v(out)*v(out))\nRq vp")
    keys = SMALL | opamp(5, fragile) | {"clock.period": 1e-4}
    with pytest.raises(spicesn.InputError, match=r"no model of amp.*cannot follow it through the test drives"):
        spicesn.run(tiny(keys | {"engine": "native"}))


def test_the_replay_catches_a_wrong_model(monkeypatch):
    def wrong(part, load, model=slices.Slice.model):
        right = model(part, load)
        return right._replace(activation=right.activation._replace(outputs=1.01 * right.activation.outputs))

    monkeypatch.setattr(slices.Slice, "model", wrong)
    with pytest.raises(spicesn.SimulationError, match=r"DISAGREES.*slice of neuron.*model of differential_pair"):
        spicesn.run(tiny(SMALL | PAIR | {"engine": "native"}))


def test_the_replay_covers_the_behavioural_slice_too(monkeypatch):
    def leaky(**fields):
        return neurons(**fields | {"kept": 1.01 * fields["kept"]})

    neurons = stepping.Neurons
    monkeypatch.setattr(stepping, "Neurons", leaky)
    with pytest.raises(spicesn.SimulationError, match=r"DISAGREES.*slice of neuron"):
        spicesn.run(tiny({"engine": "native"}))


def test_a_part_is_measured_once_and_again_when_its_file_changes(opamp, monkeypatch):
    def started(*arguments, start=Ngspice.start):
        decks.append(arguments)
        start(*arguments)

    design, decks = tiny(SMALL | (keys := opamp(ro=47)) | {"clock.period": 1e-5}), []
    first = Bench(design).native()
    amplifier._known.cache_clear()  # as in the next command
    monkeypatch.setattr(Ngspice, "start", started)
    assert np.array_equal(Bench(design).native(), first) and not decks
    keys["opamp"]["file"].write_text(OPAMP.replace("{1e5/", "{1e2/"))
    assert abs(Bench(design).native() - first).max() > 1e-3 and decks
