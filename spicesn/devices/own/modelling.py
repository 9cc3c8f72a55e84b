"""Which native model a user's memristor gets: tables that move, tables that stand still, or none."""

from functools import lru_cache

from spicesn.base.errors import InputError
from spicesn.devices.own.held import HeldDevice
from spicesn.devices.own.measured import Calibrated
from spicesn.devices.own.scoring import TOLERANCE, largest_error
from spicesn.devices.own.tabulating import MisfitError, tabulate
from spicesn.devices.tables import Tables
from spicesn.spice.bench import UnmodelledError
from spicesn.spice.ngspice import Ngspice

LONGEST_DRIVE = 100.0  # seconds
LONGEST_STILLNESS = 1e5  # seconds; ngspice takes no time step longer than about a minute
STILL_PERIODS = 100_000
SEVERAL_STATES = "it has several states, and a table follows only one."


def reading_tables(measured: Calibrated, reach: float) -> Tables:
    """For an array, where a state that no table follows does no harm if it stands still."""
    if not measured.cell.has_one_state:
        return _required(measured, _scored(measured, reach, still=True))
    moving = _scored(measured, reach, still=False)
    if isinstance(moving, str) and not measured.restorable:
        still = _scored(measured, reach, still=True)
        if isinstance(still, Tables):
            return still
    return _required(measured, moving)


def moving_tables(measured: Calibrated, reach: float) -> Tables:
    """For any drive within +- reach."""
    return _required(measured, _scored(measured, reach, still=False) if measured.cell.has_one_state else SEVERAL_STATES)


@lru_cache(maxsize=8)
def can_be_held(measured: Calibrated) -> bool:
    """Whether sources in place of its capacitors keep it as it starts."""
    with Ngspice() as ngspice:
        try:
            return HeldDevice(ngspice, measured).is_faithful()
        except InputError:
            return False


def _required(measured: Calibrated, found: Tables | str) -> Tables:
    if isinstance(found, str):
        raise UnmodelledError.of(measured.cell.block, found)
    return found


@lru_cache(maxsize=32)
def _scored(measured: Calibrated, reach: float, still: bool) -> Tables | str:
    """Or the reason why there are none, which is remembered too."""
    longest = min(STILL_PERIODS * measured.conditions.period, LONGEST_STILLNESS) if still else LONGEST_DRIVE
    with Ngspice() as ngspice:
        held = HeldDevice(ngspice, measured)
        try:
            if not held.is_faithful():
                return "its conductance changes when its capacitors are held, so not all of them are states."
            tables = tabulate(held.still if still else held.moving, reach)
            error = largest_error(ngspice, measured, tables, longest)
        except MisfitError as misfit:
            return str(misfit)
        except UnmodelledError:
            raise
        except InputError:
            return f"ngspice cannot simulate it in every state within +-{reach:g} V."
    if error <= TOLERANCE:
        return tables
    missed = f"by {error:.1e}, against a limit of {TOLERANCE:g}."
    if still:
        reading = f"reading at up to {reach:g} V for {longest:g} s"
        return f"it has several states, and {reading} moves it {missed}"
    return f"under test drives within +-{reach:g} V, tables of its current and its rate miss it {missed}"
