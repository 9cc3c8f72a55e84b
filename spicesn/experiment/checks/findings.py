"""What the checks of a circuit engine found."""

from typing import Self

from pydantic import computed_field

from spicesn.base.errors import SimulationError
from spicesn.base.record import Record


class Convergence(Record, frozen=True):
    """How an ngspice run agreed with itself at a tighter time step."""

    level: int  # of `Resolution`; above 0, the run was refined
    steps_repeated: int
    state_error: float  # measured on those steps
    projected_error: float  # with the devices' error carried over the whole run
    tolerance: float


class SliceAgreement(Record, frozen=True):
    """How the native engine agreed with ngspice's replay of some neurons' slices."""

    slices: int  # compared, counted in each stretch
    error: float  # of a held state, in units of x
    worst: str  # where that was
    parts: str = ""  # the user's own, if any
    tolerance: float

    @property
    def agrees(self) -> bool:
        return self.error <= self.tolerance


class Agreement(Record, frozen=True):
    """How the native engine agreed with ngspice's replay of its tiles and its slices."""

    current_error: float  # of a column, in units of x at the tanh
    state_error: float  # of a device
    worst: str  # where the larger of the two was
    tolerance: float
    ngspice: int  # its version
    device_steps: int  # compared
    devices: int = 0  # compared at some step
    coverage: float = 0  # the share of all the run's device steps
    slices: SliceAgreement | None = None  # None in a run of release 0.1.0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def slice_error(self) -> float | None:
        return self.slices.error if self.slices else None

    @property
    def error(self) -> float:
        return max(self.current_error, self.state_error)

    @property
    def agrees(self) -> bool:
        return self.error <= self.tolerance and (self.slices is None or self.slices.agrees)

    @classmethod
    def of_all(cls, parts: list[Self]) -> Self:
        worst = max(parts, key=lambda part: part.error)
        totals = {
            "current_error": max(part.current_error for part in parts),
            "state_error": max(part.state_error for part in parts),
            "device_steps": sum(part.device_steps for part in parts),
        }
        return worst.model_copy(update=totals).with_slices([part.slices for part in parts if part.slices])

    def with_slices(self, parts: list[SliceAgreement]) -> Self:
        if not parts:
            return self
        worst = max(parts, key=lambda part: part.error / part.tolerance)
        return self.model_copy(update={"slices": worst.model_copy(update={"slices": sum(p.slices for p in parts)})})

    def covering(self, devices: int, of_devices: int, of_steps: int) -> Self:
        return self.model_copy(update={"devices": devices, "coverage": self.device_steps / (of_devices * of_steps)})

    def required(self, log: str = "") -> Self:
        if not self.agrees:
            raise SimulationError(self.sentence(), log)
        return self

    def sentence(self) -> str:
        errors = f"column currents within {self.current_error:.1e} and device states within {self.state_error:.1e}"
        if (slices := self.slices) and not slices.agrees:
            model = f"its model of {slices.parts} does not follow this run" if slices.parts else "do not trust this run"
            return (
                f"ngspice {self.ngspice} DISAGREES with the native engine on the slice of {slices.worst}: the held"
                f" state differs by {slices.error:.1e}, against a limit of {slices.tolerance:g}. So {model}; use"
                " --engine ngspice on a smaller design, or a longer clock.period."
            )
        if not self.agrees:
            return (
                f"ngspice {self.ngspice} DISAGREES with the native engine, most at {self.worst}: {errors}, against a"
                f" limit of {self.tolerance:g}. Do not trust this run; use --engine ngspice on a smaller design."
            )
        share = "every step" if self.coverage == 1 else f"{100 * self.coverage:.2g}% of all device steps"
        tiles = (
            f"ngspice {self.ngspice} agrees with the native engine on {self.devices:,} devices, over {share}: {errors}."
        )
        if not slices:
            return tiles
        parts = f", with {slices.parts} itself," * bool(slices.parts)
        return f"{tiles} In {slices.slices:,} replayed slices{parts} held states agree within {slices.error:.1e}."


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
