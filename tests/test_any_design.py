"""Whatever the keys, a whole run gives figures that are numbers, or is refused as input.

The device has a window, so no state can leave its range, and no simulation has a reason to fail.
"""

import re

from conftest import tiny
from hypothesis import given, settings
from hypothesis import strategies as st

import spicesn
from spicesn.base.keys import accepted
from spicesn.tasks.keys import SYSTEMS

SIZES = {
    "signal.source": SYSTEMS,
    "signal.column": [2, "z", [1, 2]],
    "signal.target": [2, [2, 3]],
    "signal.washout": [0, 1],
    "signal.train_steps": [2, 10],
    "signal.forecast_steps": [1, 2],
    "signal.resync_steps": [1, 2],
    "reservoir.neurons": [1, 2, 9],
    "readout.taps": [1, 64],
    "readout.rank": [1, 100],
    "array.tile": [1, 3],
}


def edges(field):
    """Its words; or its bounds, and values far from and near to its default."""
    kinds = accepted(field.annotation)
    bounds = [getattr(limit, kind) for limit in field.metadata for kind in ("ge", "gt", "le") if hasattr(limit, kind)]
    if float in kinds:
        return [*bounds, 1e-300, 1e30, *((field.default or 0.1) * factor for factor in (1e-3, 0.5, 2, 1e3))]
    return [True, False] if bool in kinds else bounds or [word for word in kinds if isinstance(word, str)]


VALUES = SIZES | {
    f"{name}.{key}": edges(field)
    for name in ("array", "clock", "periphery", "variation", "programming", "spec")
    for key, field in type(getattr(spicesn.Design(), name)).model_fields.items()
}
SETTINGS = st.sampled_from([(key, value) for key, values in VALUES.items() for value in values])


@settings(max_examples=25)
@given(st.lists(SETTINGS, min_size=1, max_size=3), st.sampled_from(["native", "ngspice"]))
def test_a_run_ends_in_figures_or_is_refused(keys, engine):
    try:
        run = spicesn.run(tiny(dict(keys) | {"engine": engine}))
    except spicesn.InputError as error:
        assert str(error)
    else:
        assert run.results.agreement or run.results.convergence
        assert not re.search(r"\b(nan|inf|None)\b", repr(run.summary()))
        assert type(run.results).model_validate_json(run.results.as_json()) == run.results
