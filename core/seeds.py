"""Random streams that depend on the seed and the replicate's number alone."""

import secrets

import numpy as np

from .checks import whole_number

_SEED_BITS = 63  # what a netCDF attribute holds


def resolve_seed(seed: int | None) -> int:
    """Check a seed, or draw a fresh one so that the result can record it."""
    if seed is None:
        return secrets.randbits(31)
    return whole_number("seed", seed, low=0, high=2**_SEED_BITS - 1)


def stream(seed: int, replicate: int = 0, of: str = "") -> np.random.Generator:
    """Return the independent generator of one replicate, optionally `of` one named thing among several."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(replicate, *of.encode())))
