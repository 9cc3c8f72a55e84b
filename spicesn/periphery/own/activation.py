"""The user's circuit in place of each tanh."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from spicesn.base.errors import InputError
from spicesn.periphery.keys import Neuron
from spicesn.periphery.own.lags import Lags, measure_lags
from spicesn.periphery.own.rig import Rig, rounded_reach
from spicesn.periphery.part import ActivationPart, Load
from spicesn.periphery.response import Response, settled
from spicesn.spice.bench import Conditions, UserBlock
from spicesn.spice.expressions import number
from spicesn.spice.ngspice import Ngspice
from spicesn.spice.subcircuits import digest, read_block


def own_activation(keys: Neuron, conditions: Conditions) -> ActivationPart:
    return _known(keys, conditions, digest(Path(str(keys.file))))


@lru_cache(maxsize=8)
def _known(keys: Neuron, conditions: Conditions, _digest: str) -> ActivationPart:
    return OwnActivation(keys, conditions)


class OwnActivation(ActivationPart):
    def __init__(self, keys: Neuron, conditions: Conditions) -> None:
        self._keys, self._conditions, self._block = keys, conditions, read_block(keys, conditions.celsius)
        self._lags = lru_cache(8)(self._measure_lags)
        flat, drives = self._block.flatten(), np.linspace(-3, 3, 25)
        self._body = flat.lines
        with Ngspice() as ngspice:
            self._body = self._rig(ngspice).at_operating_point(flat, load=0)
            curve = self._rig(ngspice).at_rest(drives, ["out0"], load=0)[:, 0]
        found = f"sums of -3, 0 and 3 give states of {curve[0]:.3g}, {curve[12]:.2g} and {curve[-1]:.3g}"
        if curve[-1] - curve[0] < 0.02:
            raise InputError(
                f"{self._block.title} does not rise as tanh does: {found}. Check neuron.pins, neuron.input_offset and"
                " the sign and size of neuron.output_gain."
            )
        notes = [*flat.notes, f"At rest, {found}; it is within {abs(curve - np.tanh(drives)).max():.2g} of tanh there."]
        self.origin = UserBlock(role="neuron", title=self._block.title, mode=self._block.mode, notes=notes)

    def definition(self) -> list[str]:
        keys, roles = self._keys, self._block.roles
        lines = [self._block.heading("In place of tanh"), ".subckt activation in out"]
        for pin, share in ({"pin_in": 0.5, "pin_in_minus": -0.5} if "in-" in roles else {"pin_in": 1.0}).items():
            volts = f"({number(keys.input_offset)}) + ({number(share * keys.input_gain)})*v(in)"
            lines += [f"B{pin} {pin}_source 0 v={volts}", f"R{pin} {pin}_source {pin} {number(keys.input_resistance)}"]
        output = "v(pin_out,pin_out_minus)" if "out-" in roles else "v(pin_out)"
        lines.append(f"Bout out 0 v=({number(keys.output_gain)})*({output} - ({number(keys.output_offset)}))")
        return [*lines, *self._body, ".ends activation", ""]

    def activate(self, drive: str, share: float) -> tuple[list[str], str]:
        return [f"Bdrive drive 0 v={drive}", "Xactivation drive activated activation"], f"{number(share)}*v(activated)"

    def response(self, load: Load, pole: list[str]) -> Response:
        return self._lags(rounded_reach(load), tuple(pole)).under(np.zeros(1))

    def _rig(self, ngspice: Ngspice, pole: tuple[str, ...] = ()) -> Rig:
        wiring = ["Esum sum 0 drive 0 1", *pole, f"Xpart0 {'lagged' if pole else 'sum'} out0 activation"]
        return Rig(ngspice, self._block, self._conditions, self.definition(), lambda *_: wiring)

    def _measure_lags(self, reach: float, pole: tuple[str, ...]) -> Lags:
        with Ngspice() as ngspice, (rig := self._rig(ngspice)).modelling():
            drives, readings = rig.curve(reach, ["out0"], load=0)
            static = settled(drives, readings[:, 0])
            return measure_lags(self._rig(ngspice, pole), lambda _: static, (0, 0), reach)
