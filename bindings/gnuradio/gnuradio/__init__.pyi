# Tells type checkers that this folder is a part of GNU Radio's package. It is not installed.
from typing import Any

def __getattr__(name: str) -> Any: ...
