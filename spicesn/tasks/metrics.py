"""The figures by which cases are ranked: their names, their direction, and the key of a spec that asks for each."""

from dataclasses import dataclass
from typing import Protocol

AS_GOOD = 0.9  # of another's figure; medians of a few chaotic forecasts scatter by about this much


class Scored(Protocol):
    """One case, or several pooled. It has a field for each metric."""

    @property
    def cut_short(self) -> bool: ...


@dataclass(frozen=True)
class Metric:
    name: str  # of its field in results.json
    title: str
    sign: int  # 1 if more is better, and -1 if less is
    phrase: str  # for a sentence, with a place for the number
    style: str
    spec_key: str | None = None
    ends_with_forecast: bool = False  # whether the length of the forecasts caps it

    def of(self, scored: Scored | None) -> float | None:
        """None where cases failed."""
        return getattr(scored, self.name) if scored else None

    def is_bound(self, scored: Scored) -> bool:
        """Whether the value is only a lower bound."""
        return self.ends_with_forecast and scored.cut_short

    def number(self, scored: Scored) -> str:
        return f"{'at least ' * self.is_bound(scored)}{self.of(scored) or 0:{self.style}}"

    def text(self, scored: Scored) -> str:
        if self.of(scored) is None:
            return f"no {self.title}, since most cases failed"
        return self.phrase.format(self.number(scored))

    def as_good(self, ours: Scored, theirs: Scored) -> bool:
        """Within the scatter. Nothing is known to be as good as a lower bound."""
        one, other = self.of(ours), self.of(theirs)
        if one is None or other is None or self.is_bound(theirs):
            return False
        return one >= AS_GOOD * other if self.sign > 0 else AS_GOOD * one <= other


VALID_STEPS = Metric(
    "median_valid_steps", "median valid steps", 1, "a median of {} valid steps", "g", "min_valid_steps", True
)
NRMSE = Metric("one_step_nrmse", "NRMSE", -1, "an NRMSE of {}", ".3g", "max_nrmse")
MEMORY_CAPACITY = Metric("memory_capacity", "memory capacity", 1, "a memory capacity of {}", ".1f")
METRICS = {metric.name: metric for metric in (VALID_STEPS, NRMSE, MEMORY_CAPACITY)}
