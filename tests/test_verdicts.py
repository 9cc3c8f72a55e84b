"""A verdict claims what was measured, and no more. Each can fail here."""

import numpy as np
import pytest
from conftest import TINY, as_options, cli, hfo2_chip, tiny
from test_studies import small

import spicesn
from spicesn.design.caveats import caveats
from spicesn.experiment.comparison import Loss, Trial, loss, pooled
from spicesn.experiment.passing import passes
from spicesn.experiment.statistics import Interval
from spicesn.experiment.trials import Case
from spicesn.studies.budget.study import Item, advise
from spicesn.tasks.keys import Spec
from spicesn.tasks.scores import Score

# Without a window, a slow clock drives some dies' devices out of their range.
FRAGILE = {"engine": "native", "device.window": "none", "clock.period": "1.1 ms", "variation.programming_error": 0.1}


def said(result):
    summary = result.summary()
    return " ".join([summary.headline, *summary.sentences])


@pytest.fixture(scope="module")
def noisy_sines(tmp_path_factory):
    path, steps = tmp_path_factory.mktemp("series") / "sines.txt", np.arange(1500)
    np.savetxt(path, np.sin(0.3 * steps) + np.sin(0.11 * steps) + np.random.default_rng(0).normal(0, 0.15, 1500))
    return {"engine": "native", "signal.source": path, "readout.ridge": 1, "variation.read_disturb": False}


def test_where_valid_steps_cannot_tell_dead_dies_fail_by_nrmse(noisy_sines):
    def dies(keys):
        design = spicesn.load_design("quickstart", noisy_sines | keys | {"spec.min_yield": 0.9})
        return spicesn.chip_yield(design, chips=4, workers=1)

    dead, sound = dies({"periphery.amplifier_offset": 1, "periphery.adc_bits": 2}), dies({"variation.spread": 0.01})
    assert (dead.results.passed, dead.results.meets_spec) == (0, False)
    assert (sound.results.passed, sound.results.meets_spec) == (4, True)
    assert "NRMSE of at most" in said(dead) and "Valid steps cannot tell chips apart" in said(dead)
    assert "do not settle that" in said(sound)


def test_other_studies_judge_by_nrmse_there_too(noisy_sines):
    design = spicesn.load_design("quickstart", noisy_sines | {"periphery.adc_bits": 2})
    budget = spicesn.budget(design, dies=2, workers=1)
    sweep = spicesn.sweep(design, {"periphery.adc_bits": [2, 12]}, dies=1, workers=1)
    assert "NRMSE decides" in said(budget) and "NRMSE decides" in said(sweep)
    assert sweep.results.best[0] == 1
    # Every die sees the same windows, so two dies that agree do not make the interval narrow.
    cost = budget.results.items[0].alone.nrmse_factor
    assert cost.high / cost.low > 1.02


def test_a_signal_that_nothing_can_learn_gives_no_yield(tmp_path):
    np.savetxt(tmp_path / "noise.txt", np.random.default_rng(0).normal(size=900))
    design = spicesn.load_design("quickstart", {"engine": "native", "signal.source": tmp_path / "noise.txt"})
    with pytest.raises(spicesn.InputError, match="no criterion can tell chips apart"):
        spicesn.chip_yield(design, chips=2, workers=1)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"signal.target": "z", "spec.min_valid_steps": 30}, "cannot judge this .* task.*set spec.max_nrmse"),
        ({"signal.source": "narma10", "spec.min_valid_steps": 30}, "cannot judge this .* task.*set spec.max_nrmse"),
        ({"spec.min_valid_steps": 0}, "would pass a dead chip"),
    ],
)
@pytest.mark.parametrize(
    "job",
    [
        spicesn.run,
        spicesn.budget,
        spicesn.tune,
        spicesn.chip_yield,
        lambda design: spicesn.sweep(design, {"seed": [0]}),
    ],
)
def test_a_spec_that_cannot_judge_the_task_is_refused(job, keys, message):
    with pytest.raises(spicesn.InputError, match=message):
        job(tiny(keys))


def trial(steps, nrmse=0.01):
    figures = {"median_valid_steps": steps, "median_lyapunov_times": None, "valid_at_end": 0, "forecast_steps": 400}
    return Trial(score=Score(valid_steps=[steps] * 4, one_step_nrmse=nrmse, **figures))


def test_a_case_that_did_not_finish_is_never_left_out():
    good, failed = trial(200), Trial(failure="out of range")
    figures = pooled([good, failed, failed])
    assert (figures.median_valid_steps, figures.one_step_nrmse) == (0, None)
    assert loss(([good] * 3, [good, good, failed])) is None
    for spec in (Spec(min_valid_steps=100), Spec(max_nrmse=0.1)):
        assert passes(spec, pooled([good] * 3)) and passes(spec, good.score)
        assert not any(passes(spec, each) for each in (None, figures, pooled([good, good, failed]), pooled([failed])))


def test_no_study_is_judged_on_its_survivors():
    design = tiny(FRAGILE | {"spec.max_nrmse": 1e6})  # which every die that finishes meets
    budget = spicesn.budget(design, dies=12, workers=1)
    assert 0 < len(budget.results.full_circuit.failures) < 12 and not budget.results.meets_spec
    assert "dies could not be simulated" in budget.summary().headline
    assert budget.results.advice.finding == "breaks" and "read disturb" in budget.results.advice.effects
    assert not spicesn.sweep(design, {"seed": [0]}, dies=12, workers=1).results.meets_spec


def test_tune_misses_its_spec_if_an_unseen_seed_fails(monkeypatch):
    def fragile(case):
        return Case(tiny(FRAGILE | {"clock.period": 1})) if case.design.seed == 3 else case

    monkeypatch.setattr(Case, "perform", lambda case, real=Case.perform: real(fragile(case)))
    study = spicesn.tune(tiny({"engine": "native", "spec.max_nrmse": 1e6}), trials=4, seeds=1, workers=1)
    assert study.results.after.failures and not study.results.meets_spec
    assert "could not be simulated" in study.summary().headline


def test_the_typical_die_is_one_of_all_the_dies():
    study = spicesn.chip_yield(
        tiny(FRAGILE | {"variation.programming_error": 0.15, "spec.max_nrmse": 1e6}), chips=12, workers=1
    )
    results = study.results
    assert 6 < len(results.failures) < 12 and results.typical_die in results.failures and not results.meets_spec
    assert study.summary().table.rows[0][-2:] == ["failed", "failed"] and "would pass a dead chip" in said(study)


FEW_EFFECTS = {
    "variation": {"spread": 0, "programming_error": 0, "levels": None, "drift": 0, "drift_spread": 0, "age": 0},
    "periphery": {"amplifier_gain": None, "amplifier_offset": 0, "hold_droop": 0, "hold_capacitance": None},
}


def test_a_length_that_the_user_set_gives_lower_bounds_in_every_figure():
    study = spicesn.budget(hfo2_chip(FEW_EFFECTS), dies=6, workers=1)
    assert "the ideal ESN a median of at least 80" in study.summary().headline
    assert study.summary().table.rows[0][1].startswith("≥ ") and "alone it costs at least" in said(study)
    assert study.results.ideal_esn_at_length.median_valid_steps == pytest.approx(115, abs=10)
    assert [row["median_is_lower_bound"] for row in study.rows if row["variant"] == "ideal ESN"] == [True] * 6


def test_a_length_that_is_left_open_is_made_long_enough():
    results = spicesn.budget(hfo2_chip(FEW_EFFECTS | {"signal.lengthen": True}), dies=6, workers=1).results
    dac = results.items[0]
    assert results.ideal_esn.valid_at_end == 0 and results.ideal_esn.median_valid_steps == pytest.approx(115, abs=10)
    assert dac.effect == "DAC resolution" and not dac.alone.lower_bound
    assert dac.overall.valid_steps.low < 49 < dac.alone.valid_steps.high


def test_a_lengthened_run_repeats_from_its_design_and_as_a_die(tmp_path):
    design = small({"signal.forecast_steps": 20, "signal.lengthen": True, "variation.read_disturb": False})
    run = spicesn.run(design, tmp_path)
    assert run.design.signal.forecast_steps > run.results.circuit.median_valid_steps > 40
    assert spicesn.run(tmp_path / "design.toml").results.circuit == run.results.circuit
    study = spicesn.chip_yield(design, chips=1, workers=1)
    assert study.results.median_valid_steps == [run.results.circuit.median_valid_steps]
    assert "all alike" in study.summary().headline and "age is not modelled" in said(study)
    assert not spicesn.sweep(design, {"seed": [0]}, dies=1, workers=1).results.points[0].figures.cut_short


@pytest.mark.parametrize(
    ("source", "keys", "lengthens"),
    [
        ("quickstart", {}, True),
        ("rossler", {}, True),
        ("quickstart", {"signal.forecast_steps": 50}, False),
        ("rossler", {"signal.forecast_steps": 50}, False),
    ],
)
def test_only_the_user_s_own_length_is_kept(source, keys, lengthens, tmp_path):
    design = spicesn.load_design(source, keys)
    spicesn.init(design, tmp_path / "design.toml")
    again = spicesn.load_design(spicesn.load_design(source), keys)
    assert {each.signal.lengthen for each in (design, again, spicesn.load_design(tmp_path / "design.toml"))} == {
        lengthens
    }


def test_forecasts_that_are_too_short_decide_no_spec():
    design = small({"signal.forecast_steps": 10})
    assert "at least 10, a margin of at least +2" in said(
        spicesn.run(spicesn.load_design(design, {"spec.min_valid_steps": 8}))
    )
    with pytest.raises(spicesn.InputError, match=r"too short to tell.*Raise signal\.forecast_steps"):
        spicesn.run(spicesn.load_design(design, {"spec.min_valid_steps": 30}))


def item(name, steps, factor, reach, lower_bound=False):
    cost = Loss(
        valid_steps=Interval(steps, steps - reach, steps + reach),
        nrmse_factor=Interval(factor, factor - reach / 100, factor + reach / 100),
        lower_bound=lower_bound,
    )
    return Item(effect=name, settings="", alone=cost, left_out=cost, overall=cost)


@pytest.mark.parametrize(
    ("items", "measure", "finding", "effects"),
    [
        ([item("a", 50, 1.3, 5), item("b", 30, 1.3, 5)], "valid_steps", "winner", ["a"]),
        ([item("a", 50, 1.3, 5), item("b", 30, 1.3, 5, lower_bound=True)], "valid_steps", "tie", ["a", "b"]),
        ([item("a", 50, 1.3, 15), item("b", 30, 1.3, 15), item("c", 1, 1, 1)], "valid_steps", "tie", ["a", "b"]),
        ([item("a", 50, 2.0, 15), item("b", 30, 1.3, 15)], "valid_steps", "winner", ["a"]),
        ([item("a", 5, 1.2, 40)], "nrmse_factor", "unresolved", ["a"]),
        ([item("a", 0, 1.0, 1)], "nrmse_factor", "harmless", []),
    ],
)
def test_advice_names_a_winner_only_where_the_intervals_separate(items, measure, finding, effects):
    advice = advise(items, measure, dies=4)
    assert (advice.finding, advice.effects) == (finding, effects)


def test_two_dies_of_a_noisy_design_name_no_winner_and_the_dies_asked_for_do():
    design = small({"periphery.adc_bits": 8, "variation.read_noise": 0.02, "variation.read_disturb": False})
    few = spicesn.budget(design, dies=2, workers=1)
    assert "Fix" not in said(few) and f"About {few.results.advice.dies_needed} dies would tell" in said(few)
    enough = spicesn.budget(design, dies=2 * few.results.advice.dies_needed, workers=1)
    assert "Fix read noise first" in said(enough)


def test_a_sweep_names_a_best_point_only_where_the_intervals_separate():
    def headline(bits):
        return spicesn.sweep(small(), {"periphery.adc_bits": bits}, dies=6, workers=1).summary().headline

    assert headline([3, 16]).startswith("The best point is periphery.adc_bits = 16")
    assert headline([16, 17]).startswith("No point is clearly the best")


def test_a_limit_at_which_nothing_settles_says_so_first():
    study = spicesn.limit(hfo2_chip(), "clock.period", "1ns:1us", dies=3, workers=1)
    first = study.summary().headline.split(". ")[0]
    assert study.results.limit.holds_at < 10e-9 and "nothing settles" in first and "not modelled" in first


@pytest.mark.parametrize(
    ("keys", "cure", "words"),
    [
        ({"periphery.amplifier_bandwidth": 1e7}, {"clock.period": 2e-7}, "nothing settles"),
        ({"clock.period": 1e-9}, {"clock.period": 1e-8}, "amplifiers' bandwidth"),
        ({"clock.period": 1e-2}, {"periphery.hold_droop": 1}, "never leaks"),
        ({"clock.read_voltage": 1e-3}, {"periphery.hold_capacitance": "1p"}, "without noise"),
        ({"variation.age": 1e8}, {"variation.drift": 0.01}, "Ageing is not modelled"),
        ({"variation.temperature": 125}, {"variation.temperature_coefficient": 1e-3}, "those of 27"),
    ],
)
def test_a_verdict_begins_with_what_is_not_modelled(keys, cure, words):
    summary = spicesn.run(tiny(keys | {"engine": "native", "variation.read_disturb": False})).summary()
    assert words in summary.headline.split("The circuit")[0] and summary.tone != "good"
    assert not caveats(tiny(keys | cure))


def test_the_verdict_says_when_the_crossbar_adds_nothing():
    assert "crossbar adds" in spicesn.run(hfo2_chip()).summary().headline
    assert "crossbar" not in spicesn.run(spicesn.load_design("quickstart", {"engine": "native"})).summary().headline
    idle = small({"reservoir.spectral_radius": 1e-6, "variation.read_disturb": False})
    assert "The crossbar adds nothing over W = 0" in spicesn.chip_yield(idle, chips=1, workers=1).summary().headline


def test_a_stated_drift_wears_out_the_first_w_out():
    keys = {"engine": "native", "variation.drift": 0.1, "variation.age": "10 years", "variation.read_disturb": False}
    design = spicesn.load_design("quickstart", keys | {"spec.min_valid_steps": 150})
    (decay,) = spicesn.chip_yield(design, chips=1, workers=1).results.decays
    assert 0 < decay.holds_until < 365 * 86400


def test_a_leftover_spec_exits_2(tmp_path):
    done = cli("run", *as_options(TINY | {"signal.target": "z", "spec.min_valid_steps": 10}), cwd=tmp_path)
    assert done.returncode == 2 and "spec.max_nrmse" in done.stderr
