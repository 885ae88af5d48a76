"""The engine: generalised filtering and active inference for any hierarchy written as plain functions."""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use, so that importing this does not load JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
