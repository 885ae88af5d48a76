"""Recognising a linear model, for which one linearised step a bin is the exact solution."""

import functools
from typing import Any

from jax.extend import core as jax_core

from .tracing import Traced

_CONSTANT, _LINEAR, _OTHER = 0, 1, 2
_SUMS_AND_REARRANGEMENTS = frozenset(
    "add add_any broadcast_in_dim concatenate copy cumsum neg pad reduce_sum reshape rev slice split squeeze stack sub "  # noqa: SIM905
    "transpose unstack".split()
)


@functools.lru_cache(maxsize=256)
def is_linear(level: Traced) -> bool:
    """Say whether a level's flow and output are affine and its precisions constant. When unsure, say no."""
    jaxpr = level.jaxpr
    degrees = dict.fromkeys(jaxpr.invars[-len(level.variable_sizes) :], _LINEAR)

    def degree(var: Any) -> int:
        return _CONSTANT if isinstance(var, jax_core.Literal) else degrees.get(var, _CONSTANT)

    for equation in jaxpr.eqns:
        degrees |= dict.fromkeys(equation.outvars, _degree(equation, [degree(var) for var in equation.invars]))
    flow, output, *log_precisions = map(degree, jaxpr.outvars)
    return max(flow, output) <= _LINEAR and not any(log_precisions)


def _degree(equation: Any, operands: list[int]) -> int:
    name = equation.primitive.name
    if not any(operands):
        return _CONSTANT
    if name in ("mul", "dot_general"):
        return sum(operands)
    if name in _SUMS_AND_REARRANGEMENTS or (name in ("div", "dynamic_slice", "gather") and not any(operands[1:])):
        return max(operands)
    if name == "convert_element_type" and equation.params["new_dtype"].name == "float64":
        return operands[0]
    return _OTHER
