"""NumPy, imported on first use: the verifier shares its modules but must start without it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

__all__ = ["NDArray", "np"]

if TYPE_CHECKING:
    import numpy as np

    NDArray: TypeAlias = np.ndarray[Any, np.dtype[Any]]
else:

    class _Deferred:
        def __getattr__(self, name):
            setattr(self, name, getattr(import_module("numpy"), name))
            return getattr(self, name)

    np = _Deferred()
    NDArray = Any
