"""The sections of a design that describe the network."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from spicesn.base.keys import Section, key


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


class ReadoutKeys(Section):
    """The trained output layer, W_out."""

    taps: int = key(8, "Successive states that the readout sees", ge=1, le=64)
    ridge: Annotated[float, Field(ge=0)] | Literal["auto"] = key(
        1e-6, "Penalty on |W_out|^2, against the sum of squared errors; or auto, by validation, as for a file if unset"
    )
    rank: int | None = key(None, "Train on only this many principal components of the states; unset, on all", ge=1)
    constant: bool = key(True, "Give the readout a constant term")
