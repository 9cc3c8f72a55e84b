"""What the checks of a circuit engine found."""

from typing import Self

from spicesn.base.errors import SimulationError
from spicesn.store.record import Record


class Convergence(Record, frozen=True):
    """How an ngspice run agreed with itself at a tighter time step."""

    level: int  # of `Resolution`; above 0, the run was refined
    steps_repeated: int
    state_error: float  # measured on those steps
    projected_error: float  # with the devices' error carried over the whole run
    tolerance: float


class Agreement(Record, frozen=True):
    """How the native engine agreed with ngspice's replay of its tiles."""

    current_error: float  # of a column, in units of x at the tanh
    state_error: float  # of a device
    worst: str  # where the larger of the two was
    tolerance: float
    ngspice: int  # its version
    device_steps: int  # compared
    devices: int = 0  # compared at some step
    coverage: float = 0  # the share of all the run's device steps

    @property
    def error(self) -> float:
        return max(self.current_error, self.state_error)

    @property
    def agrees(self) -> bool:
        return self.error <= self.tolerance

    @classmethod
    def of_all(cls, parts: list[Self]) -> Self:
        worst = max(parts, key=lambda part: part.error)
        totals = {
            "current_error": max(part.current_error for part in parts),
            "state_error": max(part.state_error for part in parts),
            "device_steps": sum(part.device_steps for part in parts),
        }
        return worst.model_copy(update=totals)

    def covering(self, devices: int, of_devices: int, of_steps: int) -> Self:
        return self.model_copy(update={"devices": devices, "coverage": self.device_steps / (of_devices * of_steps)})

    def required(self, log: str = "") -> Self:
        if not self.agrees:
            raise SimulationError(self.sentence(), log)
        return self

    def sentence(self) -> str:
        errors = f"column currents within {self.current_error:.1e} and device states within {self.state_error:.1e}"
        if not self.agrees:
            return (
                f"ngspice {self.ngspice} DISAGREES with the native engine, most at {self.worst}: {errors}, against a"
                f" limit of {self.tolerance:g}. Do not trust this run; use --engine ngspice on a smaller design."
            )
        share = "every step" if self.coverage == 1 else f"{100 * self.coverage:.2g}% of all device steps"
        return (
            f"ngspice {self.ngspice} agrees with the native engine on {self.devices:,} devices, over {share}: {errors}."
        )


class PulseAgreement(Record, frozen=True):
    """How write-and-verify, which always runs natively, agreed with ngspice on a sample of its pulses."""

    pulses: int  # compared
    unsettled: int = 0  # others of the sample, on which ngspice did not converge
    error: float  # of a device's state after a pulse
    worst: str  # the pulse with that error
    tolerance: float
    ngspice: int  # its version

    @property
    def agrees(self) -> bool:
        return self.error <= self.tolerance

    def required(self, log: str = "") -> Self:
        if not self.agrees:
            raise SimulationError(self.sentence(), log)
        return self

    def sentence(self) -> str:
        if not self.agrees:
            return (
                f"ngspice {self.ngspice} DISAGREES with write-and-verify on {self.worst}: the device's state differs"
                f" by {self.error:.1e}, against a limit of {self.tolerance:g}. Do not trust this run; set"
                ' programming.method = "direct".'
            )
        sentences = []
        if self.pulses:
            sentences.append(
                f"ngspice {self.ngspice} agrees with write-and-verify on a sample of {self.pulses:,} of its pulses:"
                f" device states within {self.error:.1e}."
            )
        if self.unsettled:
            sentences.append(f"ngspice did not converge on {self.unsettled:,} sampled pulses, which are unchecked.")
        return " ".join(sentences)
