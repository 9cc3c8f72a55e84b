"""The corrections to spicesn's models that change the figures of a run which an earlier release stored."""

from spicesn.devices import Device
from spicesn.studies.run.folder import Run

RUN_AGAIN = "Run its design.toml again."
ENERGY = "Corrected since 0.1.0: the array's energy and peak current now count the input and bias rows."


def changing_states(run: Run) -> list[str]:
    return [correction for correction in corrections(run) if correction != ENERGY]


def corrections(run: Run) -> list[str]:
    """A sentence for each that applies to this run."""
    if run.results.versions.get("spicesn") != "0.1.0":
        return []
    design, results = run.design, run.results
    array, variation, device = design.array, design.variation, design.device
    moved = variation.programming_error or (variation.age and (variation.drift or variation.drift_spread))
    applying = {
        "the mapping now allows for the unused cell opposite each weight": (
            array.mapping == "single" and array.unused != "empty"
        ),
        "a programming error or a drift no longer stops at the end of the device's range": (
            moved and (results.cells_at_range_end != 0 or array.unused != "empty")
        ),
        "variation.levels now span the device's range, and devices.csv gives the level": variation.levels,
        "a Yakopcic device now ends where its state stalls": isinstance(device, Device)
        and device.reachable_states() != (0, 1),
        "both samplings of a period now have their kT/C noise": design.periphery.hold_capacitance,
        "the native engine now integrates devices that move far to the third order": (
            design.engine == "native" and results.conductance_change_max > 0.01
        ),
        "subcircuits are now read as ngspice reads them, and start at their operating point": results.subcircuits,
        "resampling no longer lets an input depend on a later sample": (
            any(note.startswith("Resampled") for note in results.signal.notes)
        ),
    }
    return [ENERGY, *(f"Corrected since 0.1.0: {what}." for what, applies in applying.items() if applies)]
