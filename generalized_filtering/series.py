"""Turning sampled series, shaped [time, channel], into one polynomial a bin, shaped [time, order, channel]."""

import functools
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from ..core.checks import Floats

SPLINE_ORDERS = 6
_SPLINE_PADDING = 48  # a quintic spline forgets its ends by a factor of 0.43 a sample


@functools.cache
def derivative_weights(count: int, first: int) -> Floats:
    """Return the matrix from `count` samples, starting `first` bins from now, to their polynomial's derivatives."""
    offsets = np.arange(first, first + count, dtype=float)
    return np.linalg.inv(np.stack([offsets**order / math.factorial(order) for order in range(count)], axis=1))


def local_polynomials(samples: Floats, count: int) -> Floats:
    """Fit a polynomial through the `count` samples around each bin; beyond the ends, the end sample stands in."""
    half = count // 2
    windows = _held(samples, np.arange(len(samples))[:, None] + np.arange(count) - half)
    polynomials = derivative_weights(count, -half) @ windows
    if count % 2 == 0:
        # An even window has no centre. As in the published scheme, it leans forward at the start and back later.
        start = np.arange(min(half, len(samples)))[:, None]
        polynomials[:half] = derivative_weights(count, 1 - half) @ _held(samples, start + np.arange(count) + 1 - half)
    return polynomials


def spline(samples: Floats) -> Floats:
    """Interpolate with a quintic spline, holding the end samples. Only for series that are smooth by construction."""
    padded = _held(samples, np.arange(-_SPLINE_PADDING, len(samples) + _SPLINE_PADDING))
    coefficients = ndimage.spline_filter1d(padded, order=SPLINE_ORDERS - 1, axis=0)
    windows = sliding_window_view(coefficients, SPLINE_ORDERS, axis=0)[_SPLINE_PADDING - 2 :][: len(samples)]
    polynomials = _spline_weights() @ windows.swapaxes(1, 2)
    polynomials[:, 0] = samples  # exactly, not to within rounding
    return polynomials


def fill_gaps(samples: Floats) -> Floats:
    """Bridge missing samples, so that their neighbours' derivatives can be estimated. They carry no weight."""
    missing = np.isnan(samples)
    if not missing.any():
        return samples
    from scipy.interpolate import CubicSpline  # slow to import, and seldom needed

    filled, time = np.nan_to_num(samples), np.arange(len(samples))
    for channel in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        seen = time[~missing[:, channel]]
        values = samples[seen, channel]
        bridge = CubicSpline(seen, values, bc_type="natural")(time.clip(seen[0], seen[-1])) if len(seen) > 1 else values
        filled[:, channel] = np.where(missing[:, channel], bridge, samples[:, channel])
    return filled


def smooth_noise(generator: np.random.Generator, shape: tuple[int, int], smoothness: float) -> Floats:
    """Draw unit-variance noise: white noise smoothed by a Gaussian kernel whose s.d. is `smoothness` bins."""
    reach = math.ceil(6 * smoothness)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / smoothness) ** 2)
    white = generator.standard_normal((shape[0] + 2 * reach, shape[1]))
    return sliding_window_view(white, len(kernel), axis=0) @ (kernel / np.linalg.norm(kernel))


def _held(samples: Floats, indices: np.ndarray) -> Floats:
    return samples.take(indices, axis=0, mode="clip")


@functools.cache
def _spline_weights() -> Floats:
    """Return the derivatives, just after a knot, of the six B-splines that are not zero there."""
    degree = SPLINE_ORDERS - 1
    return np.array(
        [
            [
                sum((-1) ** k * math.comb(degree + 1, k) * (age - k) ** (degree - order) for k in range(age + 1))
                / math.factorial(degree - order)
                for age in range(degree, -1, -1)
            ]
            for order in range(SPLINE_ORDERS)
        ]
    )
