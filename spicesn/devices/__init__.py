"""Memristor models: equations only, one file a model."""

from spicesn.devices.hp import Hp
from spicesn.devices.model import Device

MODELS: dict[str, type[Device]] = {"hp": Hp}

__all__ = ["MODELS", "Device"]
