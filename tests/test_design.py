import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spicesn
from spicesn import InputError, load_design
from spicesn.base.keys import Section
from spicesn.base.units import parse_quantity
from spicesn.tasks.making import make_task

KEYS = [f"{name}.{key}" for name, section in load_design() if isinstance(section, Section) for key, _ in section] + [
    "engine",
    "seed",
    "die",
    "device",
    "signal",
]


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("10k", "ohm", 1e4),
        ("4k7", "ohm", 4700),
        ("4R7", "ohm", 4.7),
        ("1Meg", "ohm", 1e6),
        ("2MEG2", "ohm", 2.2e6),
        ("1 M\N{OHM SIGN}", "ohm", 1e6),
        ("1MOhm", "ohm", 1e6),
        ("500 mohm", "ohm", 0.5),
        ("20MHz", "Hz", 2e7),
        ("100 ns", "s", 1e-7),
        ("30 min", "s", 1800),
        ("1.5h", "s", 5400),
        ("10 Years", "s", 315_360_000),
        ("100NS", "s", 1e-7),
        ("10\N{MICRO SIGN}s", "s", 1e-5),
        ("10\N{NO-BREAK SPACE}\N{GREEK SMALL LETTER MU}s", "s", 1e-5),
        ("10u", "s", 1e-5),
        ("10 nm", "m", 1e-8),
        ("10f", "F", 1e-14),
        ("1pF", "F", 1e-12),
        ("120uS", "S", 1.2e-4),
        ("85 °C", "degC", 85),
        ("1e-4", "", 1e-4),
        ("2%", "", 0.02),
    ],
)
def test_values_as_engineers_type_them(text, unit, value):
    assert parse_quantity(text, unit) == value


@pytest.mark.parametrize(
    ("text", "unit", "message"),
    [("1M", "ohm", "ambiguous"), ("1 Ms", "s", "ambiguous"), ("1F", "F", "ambiguous")]
    + [(text, "s", "not a number") for text in ("1,5", "10 V", "nan", "", "5%", "1k2k")],
)
def test_unclear_values_are_refused(text, unit, message):
    with pytest.raises(ValueError, match=message):
        parse_quantity(text, unit)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"reservoir.nuerons": 8}, "Did you mean reservoir.neurons"),
        ({"resevoir.neurons": 8}, "Did you mean reservoir.neurons"),
        ({"neurons": 8}, "Did you mean reservoir.neurons"),
        ({"device.r_of": 8}, "Did you mean device.r_off"),
        ({"device.r_off": "1M"}, r"device.r_off = '1M'.*1Meg"),
        ({"variation.age": "30m"}, "variation.age = '30m'.*ms, min or months"),
        ({"reservoir.neurons": -3}, "reservoir.neurons = -3.*greater than"),
        ({"reservoir.neurons": 2.5}, "reservoir.neurons = 2.5.*integer"),
        ({"reservoir.leak": True}, "reservoir.leak.*number"),
        ({"reservoir.noise": float("nan")}, "reservoir.noise = nan"),
        ({"readout.ridge": -1}, "readout.ridge = -1"),
        ({"device.r_on": "20k"}, "r_on.*below.*r_off"),
        ({"device.model": "hq"}, "device.model.*hp"),
        ({"array.mapping": "double"}, "array.mapping.*'single' or 'pair'"),
        ({"clock": 1}, "clock"),
        ({"format_version": 2}, "Upgrade"),
    ],
)
def test_a_mistake_gets_one_message_that_names_the_key(keys, message):
    with pytest.raises(InputError, match=message):
        load_design("quickstart", keys)


@pytest.mark.parametrize("preset", spicesn.preset_names())
def test_init_writes_every_key_and_reads_back(preset, tmp_path):
    text = spicesn.init(preset, tmp_path / "d.toml")
    design = load_design(preset)
    assert load_design(tmp_path / "d.toml").model_dump() == design.model_dump()
    assert all(f"{key} =" in text for key in type(design.reservoir).model_fields)
    assert tomllib.loads(text)["reservoir"]["neurons"] == design.reservoir.neurons


def test_the_lengths_in_a_new_design_still_shrink_to_fit_its_file(tmp_path):
    np.savetxt(tmp_path / "short.txt", np.sin(np.arange(300)))
    design = load_design("quickstart", {"signal.source": tmp_path / "short.txt", "signal.forecasts": 3})
    spicesn.init(design, tmp_path / "d.toml")
    schedule = make_task(load_design(tmp_path / "d.toml").signal, 0).schedule
    assert schedule.forecasts == 3 and 100 < schedule.train_steps < 300


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(encoding, tmp_path):
    text = '# Größe\r\n[Clock]\r\n\r\nPeriod = "10 µs"\r\n[array]\r\nmapping = "PAIR"\r\n'
    (tmp_path / "d.toml").write_bytes(text.encode(encoding))
    design = load_design(tmp_path / "d.toml")
    assert (design.clock.period, design.array.mapping) == (1e-5, "pair")


def test_an_unquoted_value_names_its_line_and_the_remedy(tmp_path):
    (tmp_path / "d.toml").write_text("[device]\n\nr_off = 16k\n")
    with pytest.raises(InputError, match=r"line 3.*r_off = 16k.*quotes"):
        load_design(tmp_path / "d.toml")


def test_an_empty_file_is_not_taken_for_the_defaults(tmp_path):
    (tmp_path / "d.toml").write_text("\n")
    with pytest.raises(InputError, match="is empty"):
        load_design(tmp_path / "d.toml")


def test_a_file_s_ridge_is_automatic_unless_it_is_stated():
    assert load_design("quickstart", {"signal.source": "s.csv"}).readout.ridge == "auto"
    assert load_design("quickstart", {"signal.source": "s.csv", "readout.ridge": 2}).readout.ridge == 2


def test_a_misspelt_preset_is_suggested():
    with pytest.raises(InputError, match="Did you mean quickstart"):
        load_design("quikstart")


def test_a_new_source_does_not_inherit_the_old_sampling_step():
    assert load_design("quickstart", {"signal.source": "chen"}).signal.dt is None
    assert load_design("quickstart", {"signal.source": "chen", "signal.dt": 0.01}).signal.dt == 0.01


VALUES = st.recursive(
    st.text(max_size=8) | st.floats() | st.integers() | st.booleans() | st.sampled_from(["4k7", "auto", "none", "a/b"]),
    lambda values: st.lists(values, max_size=3),
    max_leaves=3,
)


@given(st.dictionaries(st.sampled_from(KEYS) | st.text(max_size=6), VALUES, max_size=3))
def test_any_keys_give_a_message_or_a_design_that_survives_its_file(tmp_path_factory, keys):
    try:
        design = load_design("quickstart", keys)
    except InputError as error:
        assert str(error)
    else:
        spicesn.init(design, path := tmp_path_factory.getbasetemp() / "any.toml", overwrite=True)
        assert load_design(path).model_dump() == design.model_dump()


@given(
    st.binary(max_size=40)
    | st.lists(st.sampled_from(["[clock]", "period", "=", "1", '"', "\n", "[", "."])).map(
        lambda words: "".join(words).encode()
    )
)
def test_any_bytes_give_a_message_or_a_design(tmp_path_factory, data):
    (path := tmp_path_factory.getbasetemp() / "bytes.toml").write_bytes(data)
    try:
        assert load_design(path).clock.period > 0
    except InputError as error:
        assert str(error)


@pytest.mark.parametrize("line", ["{}a=1", "[{}a]", "x = {{{}a = 1}}"])
@pytest.mark.parametrize("part", ["a.", '"a" . ', "'.'."])
def test_a_key_of_endless_dots_is_refused_at_once(line, part, tmp_path):
    (tmp_path / "d.toml").write_text("seed = 1\n" + line.format(part * 100_000))
    with pytest.raises(InputError, match="line 2: this key has too many dots"):
        load_design(tmp_path / "d.toml")
