"""Small transformers that learn natural deduction.

Each function loads on first use, so that checking a proof never imports JAX.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
