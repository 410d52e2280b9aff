"""Small transformers that learn natural deduction.

Each function loads on first use, so that checking a proof never imports JAX.
"""

import lazy_loader

# The folder sweep/ and the function `sweep` share a name. Python binds a folder's name only at its
# first import, so after these two lines the name is the function's for good.
from . import sweep

del sweep

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
