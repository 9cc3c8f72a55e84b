"""Memristor models: equations only, one file a model."""

import importlib
import inspect
import pkgutil

from spicesn.devices.model import Device


def _find_models() -> dict[str, type[Device]]:
    """Every complete `Device` in this folder's files, by the default of its `model` key."""
    modules = [importlib.import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__)]
    classes = [found for module in modules for _, found in inspect.getmembers(module, inspect.isclass)]
    return {
        model.model_fields["model"].default: model
        for model in classes
        if issubclass(model, Device) and model.choosable and not inspect.isabstract(model)
    }


MODELS = _find_models()

__all__ = ["MODELS", "Device"]
