"""Plots of results. Each takes an optional `ax` and returns it; `plot_trial` takes four."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
