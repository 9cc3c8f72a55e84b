"""The user's op-amp, as each column's transimpedance stage."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.periphery.keys import OpAmp
from spicesn.periphery.own.lags import Lags, measure_lags
from spicesn.periphery.own.rig import Rig, Wiring, rounded_reach
from spicesn.periphery.part import AmplifierPart, Load
from spicesn.periphery.response import Response, settled
from spicesn.spice.bench import Conditions, UserBlock
from spicesn.spice.expressions import number
from spicesn.spice.ngspice import Ngspice
from spicesn.spice.subcircuits import digest, read_block

TEST_OHMS = 10e3
AMPLE_GAIN = 1e4  # above it, the array does not feel the amplifier's input; its static curve still has the loss
MOST_STRAY, STRAY_SHARE = 100e-15, 1e-4  # farads at the input; and their time constant, as a share of a period
NO_LOAD = 1e-6
NOISE_STEP = 0.02  # in units of x: small enough not to slew
NOISE_TIMES = np.geomspace(1e-11, 1e-2, 181)


def own_amplifier(keys: OpAmp, conditions: Conditions) -> AmplifierPart:
    return _known(keys, conditions, digest(Path(str(keys.file))))


@lru_cache(maxsize=8)
def _known(keys: OpAmp, conditions: Conditions, _digest: str) -> AmplifierPart:
    return OwnAmplifier(keys, conditions)


class OwnAmplifier(AmplifierPart):
    def __init__(self, keys: OpAmp, conditions: Conditions) -> None:
        self._keys, self._conditions, self._block = keys, conditions, read_block(keys, conditions.celsius)
        self._lags, self._bandwidths = lru_cache(8)(self._measure_lags), lru_cache(8)(self._measure_bandwidths)
        flat = self._block.flatten()
        self.gain, self._body = math.inf, flat.lines
        self._has_inductor = any(line[0] in "Ll" for line in flat.lines)
        with Ngspice() as ngspice:
            self._body = self._rig(ngspice, TEST_OHMS).at_operating_point(flat, load=1)
            readings = self._rig(ngspice, TEST_OHMS).at_rest(np.array([-1.0, 1.0]), ["out0", "column0"], load=1)
        output, at_input = (readings[1] - readings[0]) / 2
        # Long time steps settle on an unstable balance too, so swapped inputs show only in the sign of the error.
        if not 0.5 < output < 1.001 or at_input < -1e-11:
            swapped = ", with positive feedback" if at_input < -1e-11 else ""
            raise InputError(
                f"As an inverting stage of gain -1, {self._block.title} has a gain of {-output:.4g}{swapped}."
                " Check the order of opamp.pins, and its supplies, which must lie either side of 0 V."
            )
        self.gain = float(output / at_input) if output < AMPLE_GAIN * at_input else math.inf
        notes = [*flat.notes, f"As an inverting stage of gain -1, it measured {-output:.6g}."]
        notes += ["Since it has an inductor, its input has up to 100 fF of stray capacitance."] * self._has_inductor
        self.origin = UserBlock(role="opamp", title=self._block.title, mode=self._block.mode, notes=notes)

    def definition(self, feedback_resistance: float, offsets: bool = True, plus: Sequence[str] = ()) -> list[str]:
        ohms, farads = number(feedback_resistance), self._keys.feedback_capacitance
        # The rows change in no time. An inductor's current cannot follow that, so ngspice would find no time step.
        stray = min(MOST_STRAY, STRAY_SHARE * self._conditions.period / feedback_resistance)
        return [
            self._block.heading("Column amplifier, round the op-amp"),
            ".subckt column_amplifier in out sign=1 offset=0",
            "Vsense in pin_in_minus 0",
            *(plus or ["Voffset pin_in_plus 0 {offset}"]),
            f"Rfeedback pin_in_minus pin_out {ohms}",
            *([f"Cfeedback pin_in_minus pin_out {number(farads)}"] if farads else []),
            *([f"Cstray pin_in_minus 0 {number(stray)}"] if self._has_inductor else []),
            f"Gcopy out 0 pin_out 0 {{sign/{ohms}}}",
            *self._body,
            ".ends column_amplifier",
        ]

    def noise_bandwidth(self, load: Load) -> Floats:
        loads, hertz = self._bandwidths(load.feedback_resistance, _load_range(load))
        return np.exp(np.interp(np.log1p(load.weights), np.log1p(loads), np.log(hertz)))

    def response(self, load: Load) -> Response:
        return self._lags(load.feedback_resistance, _load_range(load), rounded_reach(load)).under(load.weights)

    def _rig(self, ngspice: Ngspice, ohms: float) -> Rig:
        return Rig(ngspice, self._block, self._conditions, self.definition(ohms), _wiring(ohms, 1 / (1 + self.gain)))

    def _measure_lags(self, ohms: float, loads: tuple[float, float], reach: float) -> Lags:
        unclosed = 1 / (1 + self.gain)
        with Ngspice() as ngspice, (rig := self._rig(ngspice, ohms)).modelling():
            drives, readings = rig.curve(reach, ["out0", "column0"], load=1)
            outputs, at_input = readings.T
            taken = drives * _stretch(1, unclosed) - at_input  # the current that the load left to the amplifier
            curve = partial(settled, (1 - unclosed) * taken, outputs, at_input - unclosed * taken)
            return measure_lags(rig, lambda weights: curve(weights / _stretch(weights, unclosed)), loads, reach)

    def _measure_bandwidths(self, ohms: float, ends: tuple[float, float]) -> tuple[Floats, Floats]:
        """Half the integral of the squared impulse response, from a small step at the + input."""
        loads = np.geomspace(1 + ends[0], 1 + ends[1], 5) - 1
        definition = [".global drive", *self.definition(ohms, plus=["Eplus pin_in_plus 0 drive 0 1"])]
        times = np.append(NOISE_TIMES[-1], NOISE_TIMES[-1] + NOISE_TIMES)  # first, it rests
        step = NOISE_STEP * self._conditions.read_voltage / (1 + loads.max())
        with Ngspice() as ngspice:
            rig = Rig(ngspice, self._block, self._conditions, definition, lambda *at: _wiring(ohms, 0)(*at)[1:])
            outputs = rig.stepped(times, np.append(0, np.full(len(NOISE_TIMES), step)), loads, level=2)
        rises = np.diff(outputs, axis=0) / (outputs[-1] - outputs[0])
        if abs(rises[0]).max() > 0.5:
            raise InputError(
                f"{self._block.title} follows its input at once, so periphery.amplifier_noise has no bandwidth to end"
                " it. Give the op-amp a pole, or remove that key."
            )
        return loads, (rises**2 / np.diff(times)[:, None]).sum(axis=0) / 2


def _wiring(ohms: float, unclosed: float) -> Wiring:
    """A column as its Norton equivalent, driven so that the gain alone would give an output of `drive`."""
    return lambda k, load: [
        f"Gcolumn{k} 0 column{k} drive 0 {number(float(_stretch(load, unclosed)) / ohms)}",
        f"Rcolumn{k} column{k} 0 {number(ohms / max(load, NO_LOAD))}",
        f"Xpart{k} column{k} out{k} column_amplifier",
        f"Rout{k} out{k} 0 {number(ohms)}",
    ]


def _stretch(load: Floats | float, unclosed: float) -> Floats:
    """How much more current a finite gain needs for the same output."""
    return np.asarray((1 + load * unclosed) / (1 - unclosed))


def _load_range(load: Load) -> tuple[float, float]:
    """Rounded outwards to noise gains that are powers of the root of two, so that a design's dies share one range."""
    powers = 2 * np.log2(1 + load.weights)
    return 2 ** (math.floor(powers.min()) / 2) - 1, 2 ** (math.floor(powers.max() + 1) / 2) - 1
