"""How users' SPICE files are read: against values worked out by hand, and against plain ngspice."""

import os
import random
import re
import subprocess
import time

import numpy as np
import pytest

import spicesn
from spicesn.base.errors import InputError
from spicesn.chip.parts import device_of
from spicesn.design import load_design
from spicesn.engines.ngspice.trace import trace_device
from spicesn.spice.deck import Deck, Resolution
from spicesn.spice.ngspice import Ngspice
from spicesn.spice.subcircuits import cards, digest, read_block

TINY = {
    "signal": {"washout": 5, "train_steps": 20, "forecasts": 1, "forecast_steps": 4, "resync_steps": 4},
    "reservoir": {"neurons": 2, "density": 0.5},
    "readout.taps": 1,
    "clock.period": 1e-4,
}


@pytest.fixture(scope="module")
def ngspice():
    with Ngspice() as running:
        yield running


def part(body, before="", header=""):
    """Cards are parted by |."""
    return f"{before}\n.subckt t p n {header}\n{body}\n.ends\n".replace("|", "\n")


def leaf(body, header=""):
    return f".subckt leaf a b {header}|{body}|.ends"


def block(folder, text, celsius=None, **keys):
    (folder / "t.sub").write_text(text, encoding="utf-8")
    return read_block(
        load_design("quickstart", {"neuron": {"file": folder / "t.sub", "name": "t", **keys}}).neuron, celsius
    )


def amps(ngspice, flat, volts, celsius=27.0):
    """From the first pin to the second, which is grounded."""
    lines = ["* one part", ".subckt t pin_in pin_out", *flat.lines, ".ends", "X1 top 0 t", f"Vtop top 0 {volts}"]
    ngspice.start(Deck(lines, {}, {"i": ["vtop#branch"]}, 1.0, celsius, from_operating_point=True), Resolution())
    return -ngspice.advance(np.ones(1))["i"][0, 0]


DIODE = 1e-14 * np.exp(0.6 / 0.0258649)
SOURCE = "B1 a b i=v(a,b)/1k"
BINS = "|".join(
    f".model fet.{k} nmos level=54 version=4.5 lmin=0.1u lmax=9u wmin={low}u wmax={high}u vth0={threshold}"
    for k, (low, high, threshold) in enumerate([(1, 4, 0.4), (4, 90, 5)])
)
CASES = {  # the file, volts across it, and its current
    "scope-caller": (part(".param r=2k|X1 p n leaf", ".param r=1k|" + leaf("R1 a b {r}")), 1, 5e-4),
    "dup-model": (part("D1 p n dm", ".model dm d(is=1e-14)|.model dm d(is=1e-12)"), 0.6, DIODE),
    "dup-subckt": (part("X1 p n leaf", leaf("R1 a b 1k") + "|" + leaf("R1 a b 2k")), 1, 1e-3),
    "rser-param": (part("B1 p n i=pwr(v(p,n),1.5)/rser", header="rser=1k"), -0.25, -125e-6),
    "neg-pow": (part("R1 p n {1k*(10+-2**2)}"), 1, 1 / 14e3),
    "odd-constant": (part(".param a=-2|R1 p n {1k*(10+1/a**3*16)}"), 1, 1 / 8e3),
    "t-abs": (part("R1 p n rm 1k|.model rm res(r=1 tc1=0.01 t_abs=127)"), 1, 5e-4),
    "res-factor": (part("R1 p n rm 1k|.model rm res(r=2 tce=0 t_abs=-273.15)"), 1, 5e-4),
    "pwrs": (part("G1 p n value={1m*pwrs(v(p,n),1.5)}"), -0.25, -125e-6),
    "root-at-zero": (part("G1 p n value={1m*pwrs(v(p,n),0.5)+1u}"), 0, 1e-6),
    "isr": (part("D1 p n dm|.model dm d(is=1e-14 isr=1e-10)", header="params: a=1"), 0.3, 28.7e-9),
    "x-m": (part("X1 p n leaf m=2", leaf("R1 a b 1k")), 1, 2e-3),
    "x-m-inner": (part("X1 p n leaf m={1+1}", leaf(f"R1 a b 1k m=3|{SOURCE}")), 1, 8e-3),
    "own-m": (part("X1 p n leaf m=2", leaf("R1 a b {m*1k}", "m=1")), 1, 5e-4),
    "dotted-model": (part("D1 p n dz5.1|.model dz5.1 d(bv=5.1)"), 0.6, DIODE),
    "numbered-model": (part("D1 p n 1N4148 2|.model 1N4148 d"), 0.6, 2 * DIODE),
    "diode-rs": (part("D1 p n dm 2|.model dm d(rs=2k)"), 0.6 + 2e3 * DIODE, 2 * DIODE),
    "lib-dot": (part("R1 p n {r}", ".lib corners.inc tt_1.8v"), 1, 1e-3),
    "gnd-pin": (part("X1 n p leaf", ".subckt leaf a GND params: r=1k|R1 a GND {r}|.ends"), 1, 1e-3),
    "gnd-bang": (part("R1 p gnd! 1k|R2 n gnd 1k"), 1, 1e-3),
    "upper-m-and-f": (part("G1 p n p n 1M|B1 p n i=1e12*1F*v(p,n)"), 1, 2e-3),
    "amperes": (part("I1 p n 1A"), 1, 1),
    "if": (part(".if (k>2)|R1 p n 1k|.elseif (k>1)|R1 p n 2k|.else|R1 p n 4k|.endif", header="k=2"), 1, 5e-4),
    "agauss": (part("R1 p n {r}", ".param r={1k} + agauss(1k,500,1)"), 1, 5e-4),
    "global": (part("R1 p vdd 1k|R2 n 0 1", ".global vdd|Vdd vdd 0 3"), 1, -2e-3),
    "call-in-a-choice": (part(".func f(x) {2m*x}|B1 p n i={v(p)<0 ? f(1) : f(v(p))}"), 1, 2e-3),
    "names-of-arguments": (part(".func f(x,y) {x-2*y}|B1 p n i=1m*f(y,x)", header="x=1 y=5"), 1, 3e-3),
    "names-in-ours": (part("G1 p n value={1m*(limit(b,a,x)+y**3+if(a,b,x))}", header="a=1 b=2 x=3 y=-2"), 1, -4e-3),
    "argument-and-node": (part(".func f(p) {p*v(p,n)}|B1 p n i=f(2m)"), 1, 2e-3),
    "own-function": (part("G1 p n value={limit(1,2,3)+stp(1)}", ".func limit(a,b,c) {1m}|.func stp(x) {2m}"), 1, 3e-3),
    "given-over-param": (part("X1 p n leaf r=2k", leaf(".param r=1k s={2*r}|R1 a b {s}")), 1, 2.5e-4),
    "bare-values": (part("R1 p q r|R2 q n R = r * 3", header="r=1k"), 1, 2.5e-4),
    "rkm": (part("R1 p n 4k7"), 1, 1 / 4700),
    "title": (part("R1 p n 1k", "VTEAM|Vbench clock! 0 pulse(0 1)"), 1, 1e-3),
    "ic-at-the-operating-point": (part("R1 p q 1k|R2 q n 1k|.ic v(q)=5"), 1, 5e-4),
    "own-e": (part("B1 p n i=v(p,n)*e*(gam==0)", header="e=1m gam=0"), 1, 1e-3),
    "table-ends": (part("G1 p n value={table(v(p,n),0,0,0.5,1m)}"), 1, 1e-3),
    "table-corner": (part("G1 p n TABLE {v(p,n)} = (0,0) (1,1m) (2,1m)"), 1, 1e-3),
    "poly-of-current": (part("V1 p q 0|R1 q n 1k|F1 p n POLY(1) V1 0 1 1k"), 1, 3e-3),
    "current-switch": (part("V1 p q 0|R1 q n 2k|W1 p n V1 sw|.model sw iswitch(ron=10 roff=1k ion=1m)"), 1, 10.5e-3),
    "ltspice-truth": (part("B1 p n i=if(v(p)&0.4, 1, 1m)"), 1, 1e-3),
    "ltspice-diode": (part("D1 p n dm|.model dm d(ron=1k vfwd=0.5)"), 1, 5e-4),
    "ltspice-inductor": (part("L1 p n 1u Rser=1k Rpar=1k Cpar=1p"), 1, 2e-3),
    "fault-elsewhere": (part("R1 p n 1k", leaf("A1 a b nothing") + "|.param unused={nothing}"), 1, 1e-3),
    "scale": (part("M1 p p n n fet w=20 l=1|R1 p n rm l=2 w=1", ".option scale=1u|.model rm r rsh=1k narrow=0.25u|"
                   ".model fet nmos(vto=0.5 kp=100u ld=0.25u)"), 1, 5e-4 + 1 / 4e3),
    "tnom": (part("R1 p n rm 1k", ".option tnom=17|.model rm r tc1=0.1"), 1, 5e-4),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_file_means_what_its_own_simulator_reads(ngspice, tmp_path, name):
    (tmp_path / "corners.inc").write_text(".lib ss\n.param r=2k\n.endl\n.lib tt_1.8v\n.param r=1k\n.endl\n")
    text, volts, expected = CASES[name]
    assert amps(ngspice, block(tmp_path, text).flatten(), volts) == pytest.approx(expected, rel=2e-3)


def test_atto_is_read_on_every_version(tmp_path):
    flat = block(tmp_path, part("C1 p n 500a")).flatten()
    assert flat.lines[0].endswith(" 5e-16")
    assert "500a was read as 5e-16." in flat.notes


def test_only_the_bin_of_one_finger_is_kept(tmp_path):
    flat = block(tmp_path, part("M1 p p n n fet w=8 l=1 nf=4", f".option scale=1e-6|{BINS}")).flatten()
    assert [re.search(r"vth0=\S+", line)[0] for line in flat.lines if line.startswith(".model")] == ["vth0=0.4"]


def test_card_longer_than_a_listing_is_whole(ngspice, tmp_path):
    text = part("B1 p n i=" + "+".join(["1u*v(p,n)"] * 300))
    assert amps(ngspice, block(tmp_path, text).flatten(), 1) == pytest.approx(300e-6)


@pytest.mark.parametrize("told", [None, 85.0])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("D1 p n dm|.model dm d(is=1e-14)", 4.91e-3),
        ("B1 p n i=temper*1u", 85e-6),
        (".param r={temp*100}|R1 p n {r}", 0.6 / 8500),
        ("R1 p n 1k tc1=0.01", 0.6 / 1580),
        ("R1 p n rm l=1u w=1u|.model rm r(rsh={10*(temper+15)})", 0.6 / 1000),
    ],
)
def test_temperature_is_the_designs(ngspice, tmp_path, body, expected, told):
    assert amps(ngspice, block(tmp_path, part(body), told).flatten(), 0.6, 85) == pytest.approx(expected, rel=2e-3)


def test_temperature_is_never_taken_for_27_degrees(ngspice, tmp_path):
    text = part("I1 p n {temper*1u}")
    assert amps(ngspice, block(tmp_path, text, 85.0).flatten(), 1, 85) == pytest.approx(85e-6)
    with pytest.raises(InputError, match=r"line 3: .*temperature"):
        block(tmp_path, text).flatten()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (part("R1 p n 1k", ".temp 85"), "line 1: .temp belongs in the design"),
        (part("R1 p n 1k|R2 p vdd! 1k"), "line 4: vdd! is a global node"),
        (part(".if (1)|.param r=1k|.endif|R1 p n {r}"), "line 4: .*whether the .if holds or not"),
        (part("R1 p n 1k|D1 p n absent"), "line 4: .*model"),
        (part("R1 p n {1/0}"), "line 3: .*(infinite|ngspice says)"),
        (part("R1 p n 1\u2561"), "line 3: .* is not a number"),
        (part("C1 p n {1p*v(p)} ic=1"), "line 3: .*initial condition"),
        (part("M1 p p n n fet w=1 l=1", BINS), "line 4: .*no bin|ngspice says"),
        (part("M1 p p n n fet|.model fet nmos level=8", header="params: a=1"), "line 4: .*levels"),
        (part("D1 p n dm|.model dm numd level=1"), "line 4: this type of model"),
        (part("L1 p n 1u|.ic V(p)=0 I(L1)=1m"), "line 4: an .ic takes only"),
        (part("R1 p n 1k|.csparam a=1"), "line 4: .*not supported"),
        (part("R1 p n 1k \\\\"), "line 3: .*backslash"),
    ],
)
def test_refusal_names_the_line(tmp_path, text, words):
    with pytest.raises(InputError, match=f"t.sub, {words}"):
        block(tmp_path, text).flatten()


def test_a_billion_empty_instances_are_refused_without_ngspice(tmp_path, monkeypatch):
    monkeypatch.setenv("NGSPICE_LIBRARY_PATH", str(tmp_path / "absent"))
    levels = [f".subckt s{k + 1} a|" + "".join(f"X{j} a s{k}|" for j in range(10)) + ".ends" for k in range(9)]
    with pytest.raises(InputError, match="expands past 10,000 elements"):
        block(tmp_path, part("R1 p n 1k|X1 p s9", "|".join([".subckt s0 a|.ends", *levels])))


def test_ngspice_is_stopped_when_it_takes_too_long(tmp_path, monkeypatch):
    monkeypatch.setattr("spicesn.spice.loader.MAX_SECONDS", 0.3)
    doublings = [f".func f{k + 1}(x) {{f{k}(x)+f{k}(x+1)}}" for k in range(40)]
    with pytest.raises(InputError, match="not done after"):
        block(tmp_path, part("R1 p n {f40(1)}", "|".join([".func f0(x) {x}", *doublings]))).flatten()


def test_digest_follows_an_edit_that_keeps_the_size_and_the_date(tmp_path, monkeypatch):
    monkeypatch.setattr(cards, "CLOCK_TICK", 0.02)
    (top := tmp_path / "top.sub").write_text(".include inner.sub\n")
    (inner := tmp_path / "inner.sub").write_text(part("R1 p n 1k"))
    time.sleep(0.05)
    before, status = digest(top), inner.stat()
    with monkeypatch.context() as unreadable:
        unreadable.delattr(cards, "read_text")
        assert digest(top) == before
    inner.write_text(part("R1 p n 2k"))
    os.utime(inner, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert digest(top) != before


def random_formula(draw, names, functions, depth=2):
    """Positive, so that none of the corrections to powers applies."""
    if not depth:
        return draw.choice([*names, f"{draw.uniform(0.5, 2):.3f}"])
    a, b = (random_formula(draw, names, functions, depth - 1) for _ in "ab")
    forms = [f"({a}+{b})", f"{a}*{b}", f"{a}/({b})", f"({a})**{draw.choice([2, 3, 0.5])}", f"pow({a},1.5)", f"({a})^2"]
    forms += [f"max({a},{b})", f"(({a})>({b}) ? ({a}) : ({b}))", f"(0-({a}))**2"]
    return draw.choice(forms + [f"{name}({a})" for name in functions])


def random_library(draw):
    """Its names are declared again and again, in every scope."""
    lines, leaves = [f".param a={draw.uniform(1, 2):.3f} b=1.5 c=0.7", ".func f(x) {x*a+1}"], []
    lines += [f".model dm d(is={draw.uniform(1, 9):.2f}e-9)" for _ in range(2)]
    for name in ("load", "twin", "twin"):  # ngspice fails on twins that have parameters
        lines += [f".subckt {name} p n", f"R1 p n {{{draw.randint(1, 9)}k*a}}", ".ends"]
    for name in ["s0", "s1", "s2", "t"]:
        own = draw.choice("abc")

        def formula(*more):
            return random_formula(draw, [*"abc", *more], "f")

        lines.append(f".subckt {name} p n {own}={draw.uniform(1, 2):.3f}")
        lines += [f".param {draw.choice([key for key in 'abc' if key != own])}={{{own}*1.3}}"] * draw.randrange(2)
        lines += [".func f(x) {x/2+b}"] * draw.randrange(2)
        lines += [f".model dm d(is={{1e-9*{own}}})"] * draw.randrange(2)
        lines += [f"R1 p q {{1k*{formula()}}}", f"D1 q n dm m={draw.randint(1, 3)}"]
        if name == "t":  # ngspice's multiplier skips these, and replaces the m of an inner element
            lines += [f"B1 p n i=1m*{formula('v(p,n)')}", f"G1 p n value={{1m*{formula('v(p,n)')}}}"]
            lines += [f"Xload p n load m={draw.randint(1, 4)}", "Xtwin p n twin"]
        for k, (called, key) in enumerate(draw.sample(leaves, min(2, len(leaves)))):
            lines.append(f"X{k} p n {called}" + f" {key}={{{own}+0.5}}" * draw.randrange(2))
        lines.append(".ends")
        leaves.append((name, own))
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(20))
def test_random_subcircuit_is_what_plain_ngspice_makes_of_it(ngspice, tmp_path, seed):
    flat = block(tmp_path, random_library(random.Random(seed))).flatten()
    bench = "* plain|.include t.sub|X1 top 0 t|Vtop top 0 0.8|.options reltol=1e-9|.control|set numdgt=12|op"
    (tmp_path / "plain.cir").write_text(f"{bench}|print i(vtop)|quit|.endc|.end|".replace("|", "\n"))
    printed = subprocess.run(["ngspice", "-n", "-b", "plain.cir"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert amps(ngspice, flat, 0.8) == pytest.approx(-float(re.search(r"i\(vtop\) = (\S+)", printed)[1]), rel=1e-6)


def memristor(folder, text, encoding="utf-8", **keys):
    (folder / "cell.sub").write_text(text.replace("|", "\n"), encoding=encoding)
    return load_design("quickstart", TINY | {"device": {"model": "subcircuit", "file": folder / "cell.sub", **keys}})


@pytest.mark.parametrize(
    ("formula", "function", "count"),
    [
        ("x0", lambda x: x, 30_000),
        ("1/(x0+0.01)", lambda x: 1 / (x + 0.01), 5_000),
        ("x0>0.7 ? x0 : 0.7", lambda x: np.maximum(x, 0.7), 2_000),
    ],
)
def test_many_values_give_the_lines_of_one(tmp_path, formula, function, count):
    text = f".subckt cell p n x0=0.5|B1 p n i=v(p,n)*v(s)|C1 s 0 1 ic={{{formula}}}|.ends"
    cell = read_block(memristor(tmp_path, text).device)
    values = np.append([0, 1], np.random.default_rng(0).random(count))
    one, many = cell.flatten({"x0": np.array([0.5])}), cell.flatten({"x0": values})
    assert one.lines == many.lines
    assert many.lines[1].endswith(" ic={start0}")
    assert list(one.varying) == list(many.varying) == ["start0"]
    assert many.varying["start0"] == pytest.approx(function(values), rel=1e-11, abs=1e-14)
    assert many.varying["start0"][0] == function(0)


def test_elements_may_not_change_with_the_state(tmp_path):
    text = ".subckt cell p n x0=0.5|.if (x0>0.9)|R1 p n 1k|.else|R2 p n 2k|.endif|.ends"
    with pytest.raises(InputError, match="elements change with x0"):
        read_block(memristor(tmp_path, text).device).flatten({"x0": np.array([0.5])})


def cell(rate="v(p,n)", more="", ground="0"):
    """At a steady voltage its state follows a logistic curve."""
    return (
        f".subckt cell p n params: x0=0.5 mobility=20F|Gcell p n value={{v(p,n)*(1e-5+1e-4*v(s)){more}}}"
        f"|Gstate {ground} s value={{{rate}*v(s)*(1-v(s))}}|Cstate s {ground} 1 ic={{x0}}|.ends"
    )


@pytest.mark.parametrize(
    ("text", "encoding", "rate"),
    [
        (cell("1e14*mobility*v(p,n)"), "utf-8", 1.0),
        (cell(ground="gnd!"), "utf-8", 0.5),
        (cell(more="+1e-12*ddt(v(p,n))"), "utf-8", 0.5),
        (cell("v(p,n)*echarge/(boltz*3000)"), "utf-8", 0.5 * 3.86817),
        (cell("1e6*1µ*v(p,n)"), "utf-16-le", 0.5),
    ],
    ids=["upper-f", "gnd-bang-floating", "ddt", "ltspice-constants", "nobom"],
)
def test_memristor_follows_its_equation(ngspice, tmp_path, text, encoding, rate):
    times = np.linspace(0, 1, 11)
    current, state = trace_device(
        ngspice, device_of(memristor(tmp_path, text, encoding)), times, 0.5 + 0 * times, 0.3
    ).T
    exact = 1 / (1 + 0.7 / 0.3 * np.exp(-rate * times))
    assert state == pytest.approx(exact, abs=5e-5)
    assert current[1:] == pytest.approx(0.5 * (1e-5 + 1e-4 * exact[1:]), rel=2e-4)


def test_ddt_is_the_current_of_a_capacitor(ngspice, tmp_path):
    times, device = np.linspace(0, 1, 11), device_of(memristor(tmp_path, cell("0", "+1e-4*ddt(v(p,n))")))
    current = trace_device(ngspice, device, times, 0.5 * times, 0.3)[1:, 0]
    assert current == pytest.approx(0.5 * times[1:] * 4e-5 + 0.5e-4, rel=1e-4)


@pytest.mark.parametrize(("parameters", "ohms"), [("", 50.5e3), ("roff=21k", 11e3)])
def test_callers_parameter_reaches_the_inner_subcircuit(tmp_path, parameters, ohms):
    text = ".param roff=10k|.subckt port p n x|B1 p n i=v(p,n)/(roff-(roff-1k)*v(x))|.ends"
    text += "|.subckt mem p n x x0=0.5 roff=100k|X1 p n x port|Cx x 0 1 ic={x0}|.ends"
    device = device_of(memristor(tmp_path, text, name="mem", parameters=parameters))
    assert device.conductance(np.array([0.5])) == pytest.approx(1 / ohms, rel=1e-5)


def opamp(more="", plus="p", model=""):
    return (
        f".subckt amp p n vp vn out|Rin p n 1G|Ggain 0 a {plus} n 1M|Ra a 0 100MEG|Ca a 0 100P|Eo b 0 a 0 1"
        f"|Ro b out {model} 50|Rq vp vn 100K|{more}|.ends|"
    )


HISS = "Ehiss q p mid 0 1|Vup up 0 2|Vdown down 0 -2|Da up mid hiss|Db mid down hiss|.model hiss d(is=1e-12 rs=20k)"
OPAMPS = {
    "upper-m": opamp(),
    "tce": opamp(".model quiet RES(TCE=0 T_ABS=-273.15)", model="quiet"),
    "library-duplicate": opamp() + 2 * f"{leaf('R1 a b 1k')}|",
    "noise-diodes": opamp(HISS, plus="q"),
}


@pytest.mark.parametrize("name", OPAMPS)
def test_opamp_of_high_gain_gives_the_ideal_states(tmp_path, name):
    (tmp_path / "amp.lib").write_text(OPAMPS[name].replace("|", "\n"))
    keys = {"file": tmp_path / "amp.lib", "name": "amp", "pins": ["in+", "in-", 5, -5, "out"]}
    assert spicesn.run(load_design("quickstart", TINY | {"opamp": keys})).results.state_error_max < 6e-4


def test_neuron_in_microns_is_the_same_as_in_metres(tmp_path):
    def states(option, unit):
        pair = f"M1 n a t vss fet w=20{unit} l=1{unit}|M2 p b t vss fet w=20{unit} l=1{unit}|It t vss 20u"
        text = f"{option}|.subckt pair a b p n vdd vss|R1 vdd n 10k|R2 vdd p 10k|{pair}"
        (path := tmp_path / f"pair{unit}.sub").write_text(
            f"{text}|.model fet nmos(vto=0.4 kp=200u ld=0.2u)|.ends".replace("|", "\n")
        )
        keys = {"file": path, "pins": ["in", "in-", "out", "out-", 1, -1], "output_gain": 0.5}
        return spicesn.run(load_design("quickstart", TINY | {"neuron": keys})).arrays["circuit_states"]

    assert states(".option scale=1e-6", "") == pytest.approx(states("", "u"), abs=1e-9)
