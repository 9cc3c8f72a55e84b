"""Every key of a design file, with its default, unit and description."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SerializeAsAny, field_validator, model_validator

from spicesn.base.keys import Section, key
from spicesn.design.hardware import Array, Clock, Energy, Periphery, Programming, Variation
from spicesn.design.subcircuits import Neuron, OpAmp, imported, require_simulable
from spicesn.devices import MODELS, Device

MAX_STEPS = 1_000_000
SYSTEMS = ("chen", "rossler", "lorenz", "mackey-glass", "henon", "narma10", "memory")
LENGTH_KEYS = ("washout", "train_steps", "forecasts", "forecast_steps", "resync_steps")

Columns = int | str | Annotated[tuple[int | str, ...], Field(min_length=1, max_length=64)]


def system_name(source: str) -> str:
    """`source` in the spelling of `SYSTEMS`."""
    plain = source.strip().lower().replace("ö", "o").replace("oe", "o").replace("é", "e")
    letters = {name.replace("-", ""): name for name in SYSTEMS}
    return letters.get(re.sub(r"[-_ ]", "", plain), source)


class Signal(Section):
    """What the reservoir learns to forecast, and for how long."""

    source: str = key("rossler", f"{', '.join(SYSTEMS)}, or a file's path")
    column: Columns | None = key(
        None, "The input: a column's name or number from 1, or a list; unset, the first or only"
    )
    target: Columns | None = key(None, "Columns to infer from the input; unset, the input's next value is forecast")
    dt: float | None = key(None, "Sampling step, in the signal's own time; unset, the system's usual one", gt=0)
    washout: int = key(200, "First steps, left out of training", "steps", ge=0, le=MAX_STEPS)
    train_steps: int = key(3000, "Steps that W_out is trained on", "steps", ge=2, le=MAX_STEPS)
    forecasts: int = key(8, "Forecasts, each from its own held-out start", ge=1, le=1000)
    forecast_steps: int = key(400, "Length of each forecast", "steps", ge=1, le=MAX_STEPS)
    lengthen: bool = key(
        True, "Double forecast_steps until most forecasts fail before their end; unset, only if that key is unset"
    )
    resync_steps: int = key(100, "True input before each forecast", "steps", ge=1, le=MAX_STEPS)
    delays: int = key(100, "memory: the longest delay that is recalled", "steps", ge=1, le=2000)

    @model_validator(mode="before")
    @classmethod
    def _a_stated_length_is_kept(cls, keys: Any) -> Any:
        return {"lengthen": "forecast_steps" not in keys, **keys} if isinstance(keys, dict) else keys

    @property
    def free_running(self) -> bool:
        """Whether the target is the next input."""
        return self.target is None and system_name(self.source) not in ("narma10", "memory")

    @property
    def channels(self) -> int:
        return len(self.column) if isinstance(self.column, tuple) else 1

    @property
    def is_file(self) -> bool:
        return system_name(self.source) not in SYSTEMS

    @property
    def training_end(self) -> int:
        return self.washout + self.train_steps

    @property
    def held_out_steps(self) -> int:
        """In one round of forecasts."""
        return self.forecasts * (self.resync_steps + self.forecast_steps)

    @property
    def run_steps(self) -> int:
        """A run has two rounds of forecasts: with its own W_out, and with the ideal ESN's."""
        return self.training_end + 2 * self.held_out_steps


class Reservoir(Section):
    """The echo state network that the circuit is mapped from."""

    neurons: int = key(64, "Neurons", ge=1, le=20_000)
    density: float = key(0.0625, "Share of W that is not zero; every neuron gets at least one weight", gt=0, le=1)
    weights: Literal["levels", "uniform", "switching"] = key(
        "levels",
        "Each is one of the levels; or uniform in (0, 1); or the first level, and the second past the threshold",
    )
    levels: tuple[float, ...] = key((0.4, 0.6), "Sizes that a weight may have, before W is scaled", min_length=1)
    threshold: float = key(0.5, "switching: the size of a row's state at which its weights switch", gt=0)
    signed: bool = key(True, "Give each weight a random sign")
    self_loops: bool = key(
        False, "Make one of each neuron's weights its own feedback, positive and of the largest size"
    )
    spectral_radius: Annotated[float, Field(gt=0, le=100)] | Literal["unscaled"] = key(
        1.25, "Largest eigenvalue modulus that W is scaled to"
    )
    input_weights: Literal["uniform", "binary"] = key("uniform", "Uniform in +- input_scale, or all of that size")
    input_scale: float = key(1.5, "Largest size of an input weight", gt=0, le=1000)
    bias: float = key(2.0, "Biases are uniform in +- this", ge=0, le=1000)
    leak: float = key(0.8, "Share of the state that each step replaces", gt=0, le=1)
    noise: float = key(1e-4, "Standard deviation of the noise, in units of the state", ge=0, le=1)
    noise_at: Literal["state", "activation"] = key("state", "Add the noise to the state, or inside tanh")

    @field_validator("levels")
    @classmethod
    def _levels_are_sizes(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        if not all(1e-9 <= level <= 1e9 for level in levels):
            raise ValueError("each level must be above zero (1e-9 to 1e9); reservoir.signed gives the signs")
        return levels

    @model_validator(mode="after")
    def _switches_between_two(self) -> Self:
        if self.weights == "switching" and len(self.levels) != 2:
            raise ValueError(
                'reservoir.weights = "switching" needs two reservoir.levels: below and above the threshold'
            )
        return self


class Readout(Section):
    """The trained output layer, W_out."""

    taps: int = key(8, "Successive states that the readout sees", ge=1, le=64)
    ridge: Annotated[float, Field(ge=0)] | Literal["auto"] = key(
        1e-6, "Penalty on |W_out|^2, against the sum of squared errors; or auto, by validation, as for a file if unset"
    )
    rank: int | None = key(None, "Train on only this many principal components of the states; unset, on all", ge=1)
    constant: bool = key(True, "Give the readout a constant term")


class Spec(Section):
    """What the circuit must achieve. A run that misses it exits with status 1."""

    min_valid_steps: float | None = key(None, "Lowest acceptable median of valid steps", "steps", ge=0)
    max_nrmse: float | None = key(None, "Highest acceptable one-step NRMSE", gt=0)
    min_yield: float | None = key(None, "`spicesn yield`: lowest acceptable share of dies that meet those", gt=0, le=1)

    @property
    def judges_a_run(self) -> bool:
        return self.min_valid_steps is not None or self.max_nrmse is not None


class Design(Section):
    """Everything that fixes a run."""

    format_version: Literal[1] = key(1, "Version of this file's format")
    engine: Literal["ngspice", "native"] = key("ngspice", "What simulates the circuit")
    seed: int = key(0, "Fixes the network, the signal and the noise", ge=0, lt=2**53)
    die: int = key(0, "Fixes the chip's variation", ge=0, lt=2**53)
    signal: Signal = Signal()
    reservoir: Reservoir = Reservoir()
    readout: Readout = Readout()
    device: SerializeAsAny[Device] = MODELS["hp"].model_validate({})
    array: Array = Array()
    clock: Clock = Clock()
    periphery: Periphery = Periphery()
    opamp: OpAmp = OpAmp()
    neuron: Neuron = Neuron()
    variation: Variation = Variation()
    programming: Programming = Programming()
    energy: Energy = Energy()
    spec: Spec = Spec()

    @field_validator("device", mode="before")
    @classmethod
    def _choose_model(cls, section: Any) -> Any:
        if not isinstance(section, dict):
            return section
        name = str(section.get("model", "hp")).strip().lower()
        if name not in MODELS:
            raise ValueError(f"device.model = {name!r}: choose one of {', '.join(MODELS)}")
        return MODELS[name].model_validate(section)

    @model_validator(mode="after")
    def _switching_is_decidable(self) -> Self:
        if self.reservoir.weights == "switching" and (
            self.shares_resistance or self.array.unused == "1t1r" or self.periphery.hold_droop
        ):
            raise ValueError(
                'reservoir.weights = "switching" needs a steady voltage on each device: behind a resistance, a switch'
                " has no single solution. Turn off wires, driver resistance, amplifier gain, hold droop and 1t1r"
            )
        return self

    @model_validator(mode="after")
    def _subcircuits_can_be_simulated(self) -> Self:
        require_simulable(self)
        return self

    @property
    def is_native_capable(self) -> bool:
        return not imported(self)

    @property
    def has_own_periphery(self) -> bool:
        return bool(self.opamp.file or self.neuron.file)

    @property
    def amplifiers_lag(self) -> bool:
        """Whether a deck needs their pole. One far above the clock changes no state by 1e-5, but stops ngspice."""
        return 0 < (self.periphery.amplifier_bandwidth or 0) * self.clock.period <= 1e4

    @property
    def has_wires(self) -> bool:
        return bool(self.array.row_wire or self.array.column_wire)

    @property
    def shares_resistance(self) -> bool:
        """Whether one cell's current changes the voltage across another."""
        return self.has_wires or bool(self.periphery.driver_resistance or self.periphery.amplifier_gain)
