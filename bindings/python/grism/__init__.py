"""FFTs, spectra and image processing on any OpenCL device."""

from grism import fft
from grism._convert import convert
from grism._devices import Device, devices, get_device, set_device
from grism._errors import Error, UnsupportedError
from grism._filters import Registration, convolve, deconvolve, register
from grism._native import version as __version__
from grism._plan import Plan
from grism._spectrum import Spectrum, spectrum
from grism._stages import Stage

__all__ = [
    "Device",
    "Error",
    "Plan",
    "Registration",
    "Spectrum",
    "Stage",
    "UnsupportedError",
    "__version__",
    "convert",
    "convolve",
    "deconvolve",
    "devices",
    "fft",
    "get_device",
    "register",
    "set_device",
    "spectrum",
]
