"""A score against the design's `[spec]`."""

from spicesn.design.schema import Spec
from spicesn.esn.scores import Score
from spicesn.store.results import Requirement
from spicesn.store.studies import Figures


def judge(spec: Spec, score: Score | Figures) -> list[Requirement]:
    measures = (("min_valid_steps", score.median_valid_steps, 1), ("max_nrmse", score.one_step_nrmse, -1))
    return [
        Requirement(key=key, limit=limit, value=value, margin=sign * (value - limit))
        for key, value, sign in measures
        if (limit := getattr(spec, key)) is not None and value is not None
    ]
