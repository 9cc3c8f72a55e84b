"""Memristors as parts: one file a model, and the user's own subcircuit."""

import importlib
import inspect
import pkgutil

from spicesn.devices.keys import DeviceKeys
from spicesn.devices.model import Device


def _find_models() -> dict[str, type[DeviceKeys]]:
    """Every complete `Device` in this folder's files, by the default of its `model` key."""
    modules = [importlib.import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__)]
    classes = [found for module in modules for _, found in inspect.getmembers(module, inspect.isclass)]
    return {
        model.model_fields["model"].default: model
        for model in classes
        if issubclass(model, DeviceKeys) and model.choosable and not inspect.isabstract(model)
    }


MODELS = _find_models()

__all__ = ["MODELS", "Device", "DeviceKeys"]
