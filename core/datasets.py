"""Building labelled results quickly."""

import functools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

Variables = dict[str, tuple[tuple[str, ...], Any]]  # name: (dimensions, values)


def dataset(
    variables: Variables, coordinates: Mapping[str, Sequence[Hashable]], attributes: dict[str, Any]
) -> xr.Dataset:
    """Return what `xarray.Dataset` would, without checks that would be a large share of a trial's time.

    Shapes are not checked. Each coordinate is a tuple or a range, and those that no variable uses are left out.
    """
    used = {dimension for dimensions, _ in variables.values() for dimension in dimensions}
    axes = _axes(tuple((name, labels) for name, labels in coordinates.items() if name in used))
    contents: dict[Hashable, xr.Variable] = {
        name: xr.Variable(dimensions, np.asarray(values), fastpath=True)
        for name, (dimensions, values) in variables.items()
    }
    contents |= {name: axis.copy(deep=False) for name, axis in axes.variables.items()}
    # xarray has no public way past its checks; a test holds this result equal to the constructor's.
    return axes._replace(contents, attrs=dict(attributes.items()))


@functools.lru_cache(maxsize=32)
def _axes(coordinates: tuple[tuple[str, Sequence[Hashable]], ...]) -> xr.Dataset:
    return xr.Dataset(coords={name: np.array(labels, dtype=None if labels else str) for name, labels in coordinates})
