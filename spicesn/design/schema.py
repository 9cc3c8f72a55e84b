"""Every key of a design file, with its default, unit and description."""

from typing import Any, Literal

from pydantic import SerializeAsAny, field_validator

from spicesn.base.keys import Section, key
from spicesn.devices import MODELS, Device

MAX_STEPS = 1_000_000


class Signal(Section):
    """What the reservoir learns to forecast, and for how long."""

    source: str = key("rossler", "A system's name")
    dt: float | None = key(None, "Sampling step, in the signal's own time; unset, the system's usual one", gt=0)
    washout: int = key(200, "First steps, left out of training", "steps", ge=0, le=MAX_STEPS)
    train_steps: int = key(3000, "Steps that W_out is trained on", "steps", ge=2, le=MAX_STEPS)
    forecasts: int = key(8, "Forecasts, each from its own held-out start", ge=1, le=1000)
    forecast_steps: int = key(400, "Length of each forecast", "steps", ge=1, le=MAX_STEPS)
    resync_steps: int = key(100, "True input before each forecast", "steps", ge=1, le=MAX_STEPS)


class Reservoir(Section):
    """The echo state network that the circuit is mapped from."""

    neurons: int = key(64, "Neurons", ge=1, le=20_000)
    density: float = key(0.0625, "Share of W that is not zero; every neuron gets at least one weight", gt=0, le=1)
    levels: tuple[float, ...] = key((0.4, 0.6), "Sizes that a weight may have, before W is scaled", min_length=1)
    signed: bool = key(True, "Give each weight a random sign")
    spectral_radius: float = key(1.46, "Largest eigenvalue modulus that W is scaled to", gt=0, le=100)
    input_scale: float = key(1.49, "Input weights are uniform in +- this", gt=0, le=1000)
    bias: float = key(2.03, "Biases are uniform in +- this", ge=0, le=1000)
    leak: float = key(0.82, "Share of the state that each step replaces", gt=0, le=1)
    noise: float = key(1e-4, "Standard deviation of the noise, in units of the state", ge=0, le=1)
    noise_at: Literal["state", "activation"] = key("state", "Add the noise to the state, or inside tanh")

    @field_validator("levels")
    @classmethod
    def _levels_are_sizes(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        if not all(1e-9 <= level <= 1e9 for level in levels):
            raise ValueError("each level must be above zero (1e-9 to 1e9); reservoir.signed gives the signs")
        return levels


class Readout(Section):
    """The trained output layer, W_out."""

    taps: int = key(6, "Successive states that the readout sees", ge=1, le=64)
    ridge: float = key(1e-10, "Penalty on |W_out|^2, against the sum of squared errors", ge=0)


class Array(Section):
    """How weights become a crossbar."""

    mapping: Literal["single", "pair"] = key("single", "One device a weight, or two whose difference is the weight")
    g_max: float | None = key(None, "Conductance of the largest weight; unset, a low one that fits", "S", gt=0)
    tile: int = key(128, "State rows and neurons in each tile", ge=1, le=1_000_000)
    row_wire: float = key(0, "Row wire resistance a cell pitch", "ohm", ge=0, le=1e6)
    column_wire: float = key(0, "Column wire resistance a cell pitch", "ohm", ge=0, le=1e6)

    @field_validator("row_wire", "column_wire")
    @classmethod
    def _ngspice_can_hold(cls, ohms: float) -> float:
        if 0 < ohms < 1e-3:
            raise ValueError("ngspice rounds a resistor up to 1 mohm: use 0 for an ideal wire, or at least 1m")
        return ohms


class Clock(Section):
    """Timing and signal level."""

    period: float = key(100e-9, "Clock period: one step of the network", "s", ge=1e-12, le=1e3)
    read_voltage: float = key(0.1, "Row voltage that stands for a state of 1", "V", ge=1e-4, le=100)


class Spec(Section):
    """What the circuit must achieve. A run that misses it exits with status 1."""

    min_valid_steps: float | None = key(None, "Lowest acceptable median of valid steps", "steps", ge=0)
    max_nrmse: float | None = key(None, "Highest acceptable one-step NRMSE", gt=0)


class Design(Section):
    """Everything that fixes a run."""

    format_version: Literal[1] = key(1, "Version of this file's format")
    engine: Literal["ngspice"] = key("ngspice", "What simulates the circuit")
    seed: int = key(0, "Fixes the network, the signal and the noise", ge=0, lt=2**53)
    die: int = key(0, "Fixes the chip's variation", ge=0, lt=2**53)
    signal: Signal = Signal()
    reservoir: Reservoir = Reservoir()
    readout: Readout = Readout()
    device: SerializeAsAny[Device] = MODELS["hp"].model_validate({})
    array: Array = Array()
    clock: Clock = Clock()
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
