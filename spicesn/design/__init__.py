"""The design file: its keys, how it is read and written, and the presets."""

from spicesn.design.reading import load_design, preset_names
from spicesn.design.schema import Design
from spicesn.design.writing import design_text

__all__ = ["Design", "design_text", "load_design", "preset_names"]
