"""The sections of a design that say what the reservoir must do, and how well."""

import re
from typing import Annotated, Any

from pydantic import Field, model_validator

from spicesn.base.keys import Section, key
from spicesn.tasks.metrics import METRICS, Metric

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


class Spec(Section):
    """What the circuit must achieve. A run that misses it exits with status 1."""

    min_valid_steps: float | None = key(None, "Lowest acceptable median of valid steps", "steps", ge=0)
    max_nrmse: float | None = key(None, "Highest acceptable one-step NRMSE", gt=0)
    min_yield: float | None = key(None, "`spicesn yield`: lowest acceptable share of dies that meet those", gt=0, le=1)

    def limit(self, metric: Metric) -> float | None:
        return getattr(self, metric.spec_key) if metric.spec_key else None

    @property
    def metrics(self) -> list[Metric]:
        """Those by which it judges a run."""
        return [metric for metric in METRICS.values() if self.limit(metric) is not None]
