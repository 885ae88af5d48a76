"""Reading users' files."""

from .force_matching import read_measured_forces, read_series

__all__ = ["read_measured_forces", "read_series"]
