"""The signals to forecast, cut into training and held-out parts."""

from spicesn.signals.task import Task, make_task

__all__ = ["Task", "make_task"]
