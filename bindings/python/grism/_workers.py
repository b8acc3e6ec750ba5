"""Spreads the Dask workers of one host over its devices."""

import fcntl
import itertools
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import Any

from grism import _devices

_lock = threading.Lock()


def _claim_rank() -> int:
    """The lowest number that no other worker of this user on this host holds.

    The lock lasts as long as the process, so a worker that replaces a dead one takes its device.
    """
    for rank in itertools.count():
        path = os.path.join(tempfile.gettempdir(), f"grism-worker-{os.getuid()}-{rank}.lock")
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            os.close(descriptor)
    return rank


def _is_worker() -> bool:
    distributed = sys.modules.get("distributed")
    try:
        return distributed is not None and distributed.get_worker() is not None
    except ValueError:
        return False


def on_own_device(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with _lock:
        if not _devices.is_chosen() and _is_worker():
            best = _devices.get_device()
            # Another platform may list the same GPUs again.
            peers = [
                device
                for device in _devices.devices()
                if (device.platform, device.type) == (best.platform, best.type)
            ]
            _devices.set_device(peers[_claim_rank() % len(peers)])
    return function(*args, **kwargs)
