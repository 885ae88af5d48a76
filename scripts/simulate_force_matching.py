"""The steps of `psygain simulate force-matching`."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..analysis import plots
from ..analysis.data.force_matching import MEASURED_ROLES, SERIES_ROLES, read_measured_forces, read_series
from ..core.checks import one_of, whole_number
from ..core.errors import InputError
from ..predictive_coding import ForceMatching, Thresholds
from ..predictive_coding.presses import MEASURES
from .output import Output, time_courses

_CURVE_POINTS = 200


def build_model(regime: str, settings: Mapping[str, float]) -> ForceMatching:
    model = ForceMatching.regime(regime)
    return dataclasses.replace(
        model, **{one_of("parameter", name, model.parameters): settings[name] for name in settings}
    )


def read_inputs(
    series: Path | None, measured: Path | None, columns: Mapping[str, str], where: Mapping[str, str]
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """Read whichever tables were given."""
    for role in columns:
        one_of("column role", role, [*SERIES_ROLES, *MEASURED_ROLES])
    of_series = {role: name for role, name in columns.items() if role in SERIES_ROLES}
    of_measured = {role: name for role, name in columns.items() if role in MEASURED_ROLES}
    if of_series and not series:
        raise InputError("That --column belongs to a --series file, and none was given.")
    if (of_measured or where) and not measured:
        raise InputError("That --column or --where belongs to a --measured file, and none was given.")
    return (
        read_series(series, of_series) if series else None,
        read_measured_forces(measured, of_measured, where) if measured else None,
    )


def add_regime(output: Output, model: ForceMatching, thresholds: Mapping[str, float], scheme: str) -> None:
    """Label the model, beside the measures behind the label."""
    label = model.classify(Thresholds(**thresholds), scheme=scheme)
    output.summary |= {
        "parameters": model.parameters,
        "scheme": scheme,
        "regime": label.regime,
        "classification": dict(label),
    }
    output.say(", ".join(f"{name}={value:g}" for name, value in model.parameters.items()))
    rows = [(name, float(label[name]), float(label.get(f"{name}_threshold", np.nan))) for name in MEASURES]
    table = pd.DataFrame(rows, columns=["measure", "at amplitude 1", "assumed threshold"])
    cause = f", from {label.cause.item()}" if label.cause.item() else ""
    output.show(f"Regime: {label.regime.item()}{cause}", table)


def add_trial(
    output: Output,
    model: ForceMatching,
    amplitude: float,
    series: pd.DataFrame | None,
    *,
    repeats: int,
    seed: int,
    scheme: str,
) -> None:
    """Run the trial that was asked for, without noise and then `repeats` times with it."""
    inputs: dict[str, Any] = {"amplitude": amplitude, "scheme": scheme}
    if series is not None and "intention" in series:
        inputs["prior_causes"] = np.column_stack([series["intention"], np.zeros(len(series))])
    if series is not None and "external_force" in series:
        inputs["external_force"] = series["external_force"]
    trial = output.datasets["trial"] = model.simulate(**inputs)
    output.figure("trial", time_courses(trial), (9, 6), lambda figure: plots.plot_trial(trial, figure.subplots(2, 2)))
    table = pd.DataFrame({"measure": MEASURES, "without noise": [float(trial[name]) for name in MEASURES]})
    output.summary["trial"] = {"amplitude": amplitude, **{name: trial[name] for name in MEASURES}}
    if whole_number("--repeats", repeats, low=0):
        noisy = output.datasets["repeats"] = model.repeat(repeats, seed=seed, **inputs)
        parts = {"mean": "mean", "low": "5%", "high": "95%"}
        intervals = {name: {part: float(noisy[f"{name}_{part}"]) for part in parts} for name in MEASURES}
        table = table.join(pd.DataFrame(intervals).T.rename(columns=parts), on="measure")
        output.summary["repeats"] = {"n_trials": repeats, "n_failed": noisy.n_failed, "seed": seed, **intervals}
    if series is not None or repeats or amplitude != 1:
        intention = "your intention" if "prior_causes" in inputs else "the paper's press"
        external = " with your external force" * ("external_force" in inputs)
        output.show(f"Trial: {intention} at amplitude {amplitude:g}{external}, {trial.sizes['time']} bins", table)


def add_prediction(
    output: Output,
    model: ForceMatching,
    targets: Sequence[float],
    measured: pd.DataFrame | None,
    newtons_per_unit: float,
    scheme: str,
) -> None:
    """Predict the force at each target, and compare it with the measured means."""
    wanted = np.unique([*targets, *([] if measured is None else measured["target"])])
    if not wanted.size:
        return
    # Points between the targets make the drawn line the model's curve.
    dense = (
        np.union1d(wanted, np.linspace(wanted[0], wanted[-1], _CURVE_POINTS)) if np.isfinite(wanted).all() else wanted
    )
    curve = model.predict(dense, newtons_per_unit=newtons_per_unit, scheme=scheme)
    table = curve.sel(target_force=wanted).to_dataframe().reset_index()
    table = table.rename(columns={"target_force": "target", "produced_force": "predicted"})
    for status, rows in table[table["status"] != "ok"].groupby("status"):
        output.say(f"\nNo prediction for {len(rows)} target(s) from {rows['target'].min():g} N. {status}")
    if measured is not None:
        means = measured.groupby(["group", "target"])["force"].agg(n="count", measured="mean").reset_index()
        table = means.merge(table, on="target", how="outer").fillna({"group": "", "n": 0}).astype({"n": int})
        table = table.assign(difference=table["measured"] - table["predicted"]).sort_values(["group", "target"])
        output.summary["n_missing_responses"] = missed = int(measured["force"].isna().sum())
        if missed:
            output.say(f"\n{missed} of {len(measured)} measured rows have no force, and are left out of the means.")
    output.summary |= {"newtons_per_unit": newtons_per_unit, "prediction": table.to_dict("records")}
    hidden = ["status", "amplitude", *(["group"] if measured is not None and not any(measured["group"]) else [])]
    output.show(
        f"Force produced by pressing directly (N; {newtons_per_unit:g} N a model unit)", table.drop(columns=hidden)
    )
    output.figure(
        "prediction", table, (5, 4.2), lambda figure: plots.plot_prediction(curve, figure.subplots(), measured=measured)
    )
