"""The `psygain` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..core.errors import DivergenceError, InputError, PsygainError
from .reproductions import REPRODUCTIONS

app = typer.Typer(
    help="Computational psychiatry from synaptic gain to symptom. A research tool, not a diagnostic one.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
simulate = typer.Typer(help="Run one model at one setting.", no_args_is_help=True)
app.add_typer(simulate, name="simulate")

Scheme = Annotated[str, Option(help="'adaptive' solves the equations; 'spm' takes the papers' one step a bin.")]
Seed = Annotated[int, Option(help="Seeds the noise.")]
Format = Annotated[str, Option("--format", help="Of the figures: png, pdf or svg.")]


@app.command()
def reproduce(
    names: Annotated[list[str] | None, Argument(metavar="NAME...", help="What to reproduce; see --list.")] = None,
    out: Annotated[Path, Option(help="Each reproduction writes into OUT/NAME.")] = Path("results"),
    list_names: Annotated[bool, Option("--list", help="Name the reproductions and stop.")] = False,
    scheme: Scheme = "adaptive",
    seed: Seed = 1,
    figure_format: Format = "png",
) -> None:
    """Compute a paper's figures, their numbers and its claims."""
    if list_names:
        for name, summary in REPRODUCTIONS.items():
            typer.echo(f"{name}  {summary}")
        return
    if not names:
        raise InputError(f"Name what to reproduce: {', '.join(REPRODUCTIONS)}.")
    from .reproductions.run import run_reproductions

    run_reproductions(names, out, scheme=scheme, seed=seed, figure_format=figure_format)


@simulate.command("force-matching")
def simulate_force_matching(
    regime: Annotated[str, Option(help="Start from: healthy, catatonia, compensated or delusion.")] = "healthy",
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="NAME=VALUE",
            help="Change attenuation, state_log_precision, prior_log_precision, sensory_log_precision, compensation "
            "or percept_z.",
        ),
    ] = None,
    amplitude: Annotated[float, Option(help="Scales the intention.")] = 1.0,
    series: Annotated[
        Path | None, Option(help="A table of 'intention', 'external_force' or both, one row for each 100 ms.")
    ] = None,
    targets: Annotated[
        list[float] | None,
        Option("--target", help="Predict the force produced at this target, in newtons. Repeatable."),
    ] = None,
    measured: Annotated[
        Path | None, Option(help="A table of 'target' and 'force' in newtons, and optionally 'group', to compare with.")
    ] = None,
    columns: Annotated[
        list[str] | None, Option("--column", metavar="ROLE=NAME", help="Your name for one of those columns.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Keep only these rows of the measured table.")
    ] = None,
    newtons_per_unit: Annotated[float, Option(help="Newtons for one model unit of force.")] = 1.0,
    thresholds: Annotated[
        list[str] | None,
        Option("--threshold", metavar="NAME=VALUE", help="Change force_ratio, false_cause_z or illusion_ratio."),
    ] = None,
    repeats: Annotated[int, Option(help="Also run this many noisy trials, for intervals.")] = 0,
    seed: Seed = 1,
    scheme: Scheme = "adaptive",
    out: Annotated[Path | None, Option(help="Write figures, tables and summary.json into this folder.")] = None,
    figure_format: Format = "png",
    as_json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Simulate a press, label the regime, and predict the forces of an experiment."""
    from . import simulate_force_matching as command
    from .output import Output

    model = command.build_model(regime, _numbers("--set", settings))
    series_table, measured_table = command.read_inputs(
        series, measured, _pairs("--column", columns), _pairs("--where", where)
    )
    output = Output(figure_format)
    command.add_regime(output, model, _numbers("--threshold", thresholds), scheme)
    command.add_trial(output, model, amplitude, series_table, repeats=repeats, seed=seed, scheme=scheme)
    command.add_prediction(output, model, targets or [], measured_table, newtons_per_unit, scheme)
    output.finish(out, as_json=as_json)


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given or []:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise InputError(f"{option} takes NAME=VALUE; got {pair!r}.")
        if pairs.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name!r} two values.")
    return pairs


def _numbers(option: str, given: list[str] | None) -> dict[str, float]:
    numbers = {}
    for name, value in _pairs(option, given).items():
        try:
            numbers[name] = float(value)
        except ValueError:
            raise InputError(f"{option} {name} must be a number; got {value!r}.") from None
    return numbers


def main() -> None:
    """Run the command. Bad input exits with status 2, and a run that diverged with 1."""
    # Importing and tracing make a million long-lived objects, and looking for garbage among them costs a second.
    gc.set_threshold(1_000_000)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="psygain")
    except PsygainError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1 if isinstance(error, DivergenceError) else 2)
    finally:
        gc.freeze()
