"""Spiking networks in Brian2, and the receptors that change them. They return spikes and rates."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
