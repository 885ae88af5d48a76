"""Adams, Brown & Friston 2014, Avant 5:51: Figs. 1 and 5 to 8, and force against attenuation."""

import dataclasses
from collections.abc import Mapping

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from ...analysis import plots
from ...analysis.plots.beliefs import Z_90
from ...analysis.plots.hypotheses import QUANTITIES
from ...core.axes import BLUE, GREEN, RED, axes_or_new
from ...generalized_filtering import Hierarchy, Level, infer_batch
from ...generalized_filtering.drawing import draw_graph
from ...predictive_coding import ForceMatching
from ...predictive_coding.attenuation import TRIAL_BINS
from ...predictive_coding.presses import MEASURES
from ...predictive_coding.regimes import PUBLISHED
from ..output import Output, time_courses
from .run import Claim

HEALTHY, CATATONIA, COMPENSATED, DELUSION = map(ForceMatching.regime, PUBLISHED)
_PAPER = "Adams, Brown & Friston 2014"
_REPEATS = 32
_DELUSION_AMPLITUDE = 2  # in the authors' Fig. 8


def reproduce(output: Output, scheme: str, seed: int) -> list[Claim]:
    labels = {name: ForceMatching.regime(name).classify(scheme=scheme) for name in PUBLISHED}
    table = pd.DataFrame(
        {"agent": name, "label": label.regime.item(), **{key: float(label[key]) for key in MEASURES}}
        for name, label in labels.items()
    )
    output.tables["regimes"] = table
    output.summary["parameters"] = {name: ForceMatching.regime(name).parameters for name in PUBLISHED}
    output.summary["regimes"] = {name: dict(label) for name, label in labels.items()}
    output.show("At amplitude 1", table)
    _messages(output)
    return [
        *_precision(output, scheme),
        *_illusion(output, scheme),
        *_matching_curves(output, scheme, seed),
        *_pathology(output, labels, scheme),
        *_attenuation(output, scheme),
    ]


def _precision(output: Output, scheme: str) -> list[Claim]:
    """Fig. 1, a schematic, so the numbers are ours: a prior at 0 and evidence at 4, combined by the engine."""
    evidence = 4.0
    cases = {"Equal precisions": (1, 1), "Weaker prior": (0.25, 1), "Sharper senses": (1, 4)}
    level = Level(
        output=lambda x, v, p: v,
        initial_causes=[0],
        output_log_precision=lambda x, v, p: p["senses"],
        parameters={"senses": 0},
    )
    models = [
        Hierarchy(
            [level.with_parameters(senses=np.log(senses))],
            prior_log_precision=np.log(prior),
            state_order=1,
            cause_order=1,
        )
        for prior, senses in cases.values()
    ]
    settled = infer_batch(models, np.full(TRIAL_BINS, evidence), scheme=scheme).isel(time=-1, cause=0)
    table = pd.DataFrame(
        [(name, *precisions) for name, precisions in cases.items()],
        columns=["case", "prior_precision", "sensory_precision"],
    )
    table = table.assign(
        prior_mean=0.0,
        evidence=evidence,
        posterior_mean=settled.posterior_causes,
        posterior_sd=settled.posterior_cause_sd,
    )

    def draw(figure: Figure) -> None:
        x = np.linspace(-4, 8, 300)
        for ax, row in zip(figure.subplots(1, 3, sharey=True), table.to_dict("records"), strict=True):
            for name, colour, mean, sd in [
                ("prior", BLUE, 0, row["prior_precision"] ** -0.5),
                ("likelihood", RED, evidence, row["sensory_precision"] ** -0.5),
                ("posterior", GREEN, row["posterior_mean"], row["posterior_sd"]),
            ]:
                ax.plot(x, np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi)), color=colour, label=name)
            ax.axvline(row["posterior_mean"], color="black", linestyle=":", label="expectation")
            axes_or_new(ax).set(title=row["case"], xlabel="Hidden cause")
        figure.axes[0].set_ylabel("Probability density")
        figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", frameon=False)

    output.figure("fig1_precision", table, (10, 2.8), draw)
    shift = (table["posterior_mean"][1:] - table["posterior_mean"][0]).min()
    claim = "Weaker priors and sharper senses both pull belief to the evidence"
    return [Claim.above(claim, f"{_PAPER}, Fig. 1", "the smaller shift", shift, 0)]


def _messages(output: Output) -> None:
    """Fig. 5, without its speculative anatomy. It shows the model as written, so there is nothing to test."""
    graph = HEALTHY.hierarchy.graph()
    edges = nx.to_pandas_edgelist(graph)
    output.figure("fig5_messages", edges, (7, 5.5), lambda figure: draw_graph(graph, figure.subplots()))


def _illusion(output: Output, scheme: str) -> list[Claim]:
    """Fig. 6."""
    same, matched = HEALTHY.replay("produced", scheme=scheme), HEALTHY.replay("perceived", scheme=scheme)
    runs = {"A press, then the same force from outside": same, "A press, then the force that it felt like": matched}
    _add_trials(output, "fig6_illusion", runs)
    peak, sd = int(same.true_force.argmax("time")), same.posterior_state_sd
    own, outside = sd.sel(time=peak, state="internal"), sd.sel(time=peak + TRIAL_BINS, state="external")
    source = f"{_PAPER}, Fig. 6"
    return [
        Claim.above(
            "One's own force is less certain than the same force from outside",
            source,
            "the ratio of sds",
            own / outside,
            1,
        )
    ]


def _matching_curves(output: Output, scheme: str, seed: int) -> list[Claim]:
    """Fig. 7, left. The right panel is another paper's data."""
    healthy, patients = (
        model.matching_curve(repeats=_REPEATS, seed=seed, scheme=scheme) for model in (HEALTHY, COMPENSATED)
    )
    table = _stacked(
        "agent", {"healthy": healthy.to_dataframe().reset_index(), "compensated": patients.to_dataframe().reset_index()}
    )

    def draw(figure: Figure) -> None:
        ax = plots.plot_matching_curve(healthy, figure.subplots(), label="healthy")
        plots.plot_matching_curve(patients, ax, label="compensated (patients)", color=RED)
        ax.set_title(f"Bars: central 90% of {_REPEATS} noisy trials", fontsize=9)

    output.figure("fig7_matching_curve", table, (5, 4.4), draw)
    source, z = f"{_PAPER}, Fig. 7", healthy.false_cause_z
    gap = (healthy.illusion_low - patients.illusion_high).min()
    no_false_cause = f"{_PAPER}, 'False inference and failures of sensory attenuation'"
    return [
        Claim.above(
            "Healthy agents press harder than they feel, at every force",
            source,
            "the least 5th percentile of the illusion",
            healthy.illusion_low.min(),
            0,
        ),
        Claim.above(
            "Compensated agents have a smaller illusion, at every force",
            source,
            "the least gap between the 90% ranges",
            gap,
            0,
        ),
        *(
            Claim.above(
                f"Healthy agents infer no false cause at amplitude {amplitude}",
                no_false_cause,
                "z",
                z.sel(amplitude=amplitude),
                -Z_90,
            )
            for amplitude in (1, _DELUSION_AMPLITUDE)
        ),
    ]


def _pathology(output: Output, labels: Mapping[str, xr.Dataset], scheme: str) -> list[Claim]:
    """Fig. 8. The limits are the assumed thresholds of the regime labels."""
    frozen, deluded = (
        CATATONIA.simulate(scheme=scheme),
        DELUSION.replay("perceived", _DELUSION_AMPLITUDE, scheme=scheme),
    )
    runs = {
        "Catatonia: attenuation lost": frozen,
        f"Delusion: attenuation lost, priors raised (amplitude {_DELUSION_AMPLITUDE})": deluded,
    }
    _add_trials(output, "fig8_pathology", runs)
    source, delusion = f"{_PAPER}, Fig. 8", labels["delusion"]
    moving = float(delusion.peak_force_threshold)
    return [
        Claim.below("Losing attenuation suppresses movement", source, "peak force", frozen.peak_force, moving),
        Claim.above("Precise priors restore movement", source, "peak force", delusion.peak_force, moving),
        Claim.below(
            "Precise priors remove most of the illusion",
            source,
            "illusion",
            delusion.illusion,
            float(delusion.illusion_threshold),
        ),
        Claim.below(
            "Precise priors bring a false, opposing external cause",
            source,
            "z",
            delusion.false_cause_z,
            float(delusion.false_cause_z_threshold),
        ),
    ]


def _attenuation(output: Output, scheme: str) -> list[Claim]:
    """How movement and the false cause depend on attenuation, up to the healthy value."""
    rows = []
    for name, agent in {"healthy priors": HEALTHY, "priors raised by 4": DELUSION}.items():
        for attenuation in np.linspace(0, HEALTHY.attenuation, 25):
            trial = dataclasses.replace(agent, attenuation=attenuation).simulate(scheme=scheme)
            rows.append({"priors": name, "attenuation": attenuation, **{key: float(trial[key]) for key in MEASURES}})
    table = pd.DataFrame(rows)

    def draw(figure: Figure) -> None:
        for ax, key in zip(figure.subplots(1, 2), ("peak_force", "false_cause_z"), strict=True):
            for (name, curve), colour in zip(table.groupby("priors"), (BLUE, RED), strict=True):
                ax.plot(curve["attenuation"], curve[key], color=colour, label=name)
            limit = output.summary["regimes"]["healthy"][f"{key}_threshold"]
            ax.axhline(limit, color="0.5", linestyle="--", linewidth=0.9, label="assumed threshold")
            axes_or_new(ax).set(xlabel=QUANTITIES["attenuation"], ylabel=QUANTITIES[key])
        figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)

    output.figure("force_against_attenuation", table, (8, 3.4), draw)
    rise = table[table["priors"] == "healthy priors"]["peak_force"].diff().min()
    source = f"{_PAPER}, 'Active inference and sensory attenuation'"
    return [Claim.above("Force rises with attenuation, from 0 to 6", source, "the least rise", rise, 0)]


def _add_trials(output: Output, name: str, runs: Mapping[str, xr.Dataset]) -> None:
    def draw(figure: Figure) -> None:
        figure.set_layout_engine(None)  # fitting eight axes automatically would take as long as drawing them
        margins = {"left": 0.05, "right": 0.98, "bottom": 0.08, "top": 0.89, "wspace": 0.27, "hspace": 0.6}
        # On scales of their own, a weak press would look like a strong one.
        rows = figure.subplots(len(runs), 4, sharey="col", gridspec_kw=margins)
        for row, (title, run) in zip(rows, runs.items(), strict=True):
            figure.text(0.5, row[0].get_position().y1 + 0.06, title, ha="center", fontsize=12, fontweight="bold")
            plots.plot_trial(run, row)

    output.figure(name, _stacked("run", {title: time_courses(run) for title, run in runs.items()}), (14, 6.2), draw)


def _stacked(key: str, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=[key]).reset_index(key)
