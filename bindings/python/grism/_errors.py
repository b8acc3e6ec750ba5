import inspect
import warnings


class Error(RuntimeError):
    """There is no device, an OpenCL call failed, or a stage did not compile.

    Wrong arguments raise `ValueError` or `TypeError` instead, and bad files `OSError`.
    """


class UnsupportedError(Error, NotImplementedError):
    """This device cannot do what was asked."""


Error.__module__ = UnsupportedError.__module__ = "grism"


def warn(message: str) -> None:
    """Names the line that called into the package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == "grism":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RuntimeWarning, level)
