"""ngspice's word on write-and-verify, which always runs natively: a sample of its pulses, each on one device."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from spicesn.base.units import format_quantity
from spicesn.chip import Chip
from spicesn.chip.parts import programmed_device_of
from spicesn.devices.part import DevicePart
from spicesn.engines.native.programming import Pulses
from spicesn.engines.ngspice.trace import pulse_device
from spicesn.experiment.checks.findings import PulseAgreement
from spicesn.experiment.checks.refinement import Attempt, UnsettledError, refined
from spicesn.experiment.checks.tile_replay import TOLERANCE, require_same
from spicesn.experiment.protocol import Experiment
from spicesn.spice.ngspice import Ngspice

FIRST_LEVEL = 6  # a pulse may take a device across its whole range


class Pulse(NamedTuple):
    volts: float
    seconds: float
    before: float  # the device's state
    after: float

    @property
    def move(self) -> float:
        return abs(self.after - self.before)

    def __str__(self) -> str:
        size = f"{format_quantity(self.volts, 'V')} for {format_quantity(self.seconds, 's')}"
        return f"a pulse of {size} from the state {self.before:.4g}"


def check_pulses(ngspice: Ngspice, experiment: Experiment, chip: Chip) -> PulseAgreement | None:
    """Disagreement is an error. There is nothing to check if no cell that can move was pulsed."""
    findings, sample = [], sample_pulses(experiment, chip)
    if not sample:
        return None
    device = programmed_device_of(experiment.design)
    for pulse in sample:
        with suppress(UnsettledError):
            finding = refined(partial(_replay, ngspice, device, pulse), FIRST_LEVEL)
            findings.append(finding.required(ngspice.log()))
    nothing = PulseAgreement(pulses=0, error=0, worst="", tolerance=TOLERANCE, ngspice=ngspice.version)
    worst = max(findings, key=lambda finding: finding.error, default=nothing)
    return worst.model_copy(update={"pulses": len(findings), "unsettled": len(sample) - len(findings)})


def sample_pulses(experiment: Experiment, chip: Chip) -> list[Pulse]:
    """Of each voltage and length, the pulse that moved its device most. To see them, the chip is written again."""
    kept: dict[tuple[float, float], Pulse] = {}

    def keep(pulses: Pulses) -> None:
        moves = abs(pulses.after - pulses.before)
        for volts in np.unique(pulses.volts).tolist():
            most = np.where(pulses.volts == volts, moves, -1).argmax()
            pulse = Pulse(volts, pulses.seconds, pulses.before[most], pulses.after[most])
            if pulse.move >= kept.get((volts, pulses.seconds), pulse).move:
                kept[volts, pulses.seconds] = pulse

    again = experiment.build_chip(observer=keep)
    require_same(again.cells.states, chip.cells.states, "programmed states")
    return sorted(kept.values())


def _replay(ngspice: Ngspice, device: DevicePart, pulse: Pulse, level: int) -> Attempt[PulseAgreement]:
    state = pulse_device(ngspice, device, pulse.volts, pulse.seconds, pulse.before, level)
    if abs(state - 0.5) <= 0.5 + device.state_slack:  # write-and-verify takes a state just past an end for that end
        state = min(max(state, 0.0), 1.0)
    difference = state - pulse.after
    finding = PulseAgreement(
        pulses=1, error=abs(difference), worst=str(pulse), tolerance=TOLERANCE, ngspice=ngspice.version
    )
    return Attempt(finding, np.array([difference]))
