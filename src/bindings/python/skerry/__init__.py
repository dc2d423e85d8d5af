"""Science kernels for GPUs and CPUs.

The modules are ``cygrid``, ``wsm5``, ``wsm6``, ``snow``, ``runoff``, ``assim``, ``mesh``,
``shallow_water`` and ``stream``. They take NumPy arrays, and CuPy or PyTorch arrays on the GPU.
Results come back in the kind of array that went in. ``workflows`` runs whole jobs on files, and
``bmi`` has snow and runoff for hosts such as NextGen.
"""

import importlib.util
from types import ModuleType
from typing import TYPE_CHECKING

from . import _core
from ._core import Error, InputError
from ._runtime import backends, configure

__version__ = _core.version
__all__ = ["Error", "InputError", "__version__", "backends", "configure"]

if TYPE_CHECKING:
    from . import assim as assim
    from . import bmi as bmi
    from . import cygrid as cygrid
    from . import mesh as mesh
    from . import runoff as runoff
    from . import shallow_water as shallow_water
    from . import snow as snow
    from . import stream as stream
    from . import workflows as workflows
    from . import wsm5 as wsm5
    from . import wsm6 as wsm6
else:

    def __getattr__(name: str) -> ModuleType:
        if not name.isidentifier() or importlib.util.find_spec(f"skerry.{name}") is None:
            raise AttributeError(f"module 'skerry' has no attribute {name!r}")
        return importlib.import_module(f"skerry.{name}")
