"""Building labelled results quickly."""

import functools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

Variables = dict[str, tuple[tuple[str, ...], Any]]  # name: (dimensions, values)
Labels = Mapping[str, Sequence[Hashable]]


def dataset(variables: Variables, coordinates: Labels, attributes: dict[str, Any]) -> xr.Dataset:
    """Return the same as `xarray.Dataset`, whose constructor can take as long as a whole trial.

    Each coordinate is a tuple or a range, and those that no variable uses are left out.
    """
    layout = tuple((name, dimensions) for name, (dimensions, _) in variables.items())
    data = {name: np.asarray(values) for name, (_, values) in variables.items()}
    result = _template(layout, tuple(coordinates.items())).copy(deep=False, data=data)
    result.attrs = attributes
    return result


@functools.lru_cache(maxsize=32)
def _template(
    layout: tuple[tuple[str, tuple[str, ...]], ...], coordinates: tuple[tuple[str, Sequence[Hashable]], ...]
) -> xr.Dataset:
    used = {dimension for _, dimensions in layout for dimension in dimensions}
    axes = {name: np.array(values) for name, values in coordinates if name in used}
    blank = {name: (dims, np.broadcast_to(0.0, [len(axes[dim]) for dim in dims])) for name, dims in layout}
    return xr.Dataset(blank, axes)
