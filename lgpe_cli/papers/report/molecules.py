"""The section on Black et al.'s Table 5: regression on ZINC."""

from collections.abc import Iterable

import pandas as pd

from lgpe_cli.output.tables import Row, Table
from lgpe_cli.papers.report import figures, published
from lgpe_cli.papers.report.content import Content, Picture
from lgpe_cli.papers.report.results import ABSENT, NO_RESULT, Results, where

_TIE = 0.05  # Errors on molecules that differ by less than this share name no winner.
_SIZE_TOLERANCE = 0.1  # SPE, and the number of atom types that occur, change the count of parameters a little.
# The molecules whose test set is the published one, with what a reader must be told beside an error.
_COMPARABLE_DATA = {"ZINC-12k": "", "zinc-standin": "training targets and bond types computed again"}
_STAND_IN = (
    "`zinc-standin` has the official validation and test sets and the official training molecules, but their targets "
    "and bond types were computed again."
)


def zinc(results: Results) -> Content:
    """Black et al.'s Table 5: molecules"""
    columns = "model pe bonds data preset epochs parameters test_mae baseline"
    runs = results.read("learned/**/zinc*.csv", columns).dropna(subset="test_mae")
    full_size = runs.loc[[index for index, run in runs.iterrows() if _is_the_published_setting(run)]]
    yield (
        "Test MAE. Theirs is the mean ± standard deviation of three seeds, after 1,000 epochs on ZINC-12k. Ours stands "
        "beside it only for a network of the published size, under `--preset paper`."
        + (f" {_STAND_IN}" if len(where(runs, data="zinc-standin")) else "")
    )
    yield Table(
        [
            {"model": model, "pe": pe, "bonds": bonds, "published": f"{mean:.3f} ± {spread:.3f}"}
            | {"ours": _our_errors(where(full_size, model=model, pe=pe, bonds=bonds))}
            for (pe, bonds), errors in published.ZINC_ERROR.items()
            for model, (mean, spread) in zip(published.ZINC_MODELS, errors, strict=True)
        ]
    )
    yield from _small_models(runs.drop(full_size.index))
    curves = results.read("learned/**/zinc*.csv", "model pe bonds seed data epoch val_mae val_baseline")
    if len(curves):
        curves["small"] = ~curves["file"].str.removesuffix(".curve").isin(full_size["file"])
        yield Picture("learning-curves", "Validation error after each epoch", figures.learning_curves(curves))


def _is_the_published_setting(run: pd.Series) -> bool:
    parameters = published.ZINC_PARAMETERS.get((run["model"], run["bonds"]), 0)
    return (
        run["preset"] == "paper"
        and run["data"] in _COMPARABLE_DATA
        and run["epochs"] == published.ZINC_EPOCHS
        and abs(run["parameters"] - parameters) < _SIZE_TOLERANCE * parameters
    )


def _our_errors(runs: pd.DataFrame) -> str:
    """The error of each run of one cell, with whatever sets that run apart from the published ones."""
    errors = []
    for _, run in runs.iterrows():
        remarks = [_COMPARABLE_DATA[run["data"]]]
        if run.get("epochs_run", run["epochs"]) < run["epochs"]:
            remarks.append(f"cut short by its budget after {run['epochs_run']:g} epochs")
        said = "; ".join(filter(None, remarks))
        errors.append(f"{run['test_mae']:.3f}" + (f" ({said})" if said else ""))
    return ", ".join(errors) or NO_RESULT


def _small_models(runs: pd.DataFrame) -> Content:
    """For each set of molecules and preset, which model wins each of the published columns."""
    for (data, preset), own in runs.groupby(["data", "preset"]):
        columns = {_zinc_column(pe, bonds): where(own, pe=pe, bonds=bonds) for pe, bonds in published.ZINC_ERROR}
        rows: list[Row] = [
            {"model": model} | {name: _error(where(column, model=model)) for name, column in columns.items()}
            for model in published.ZINC_MODELS
        ]
        rows.append({"model": "lower error"} | {name: _winner(column) for name, column in columns.items()})
        rows.append({"model": "epochs"} | {name: _listed(column["epochs"]) for name, column in columns.items()})
        yield (
            "**Runs that were cut short, in size or in epochs.** They can show an order, but their errors do not "
            "compare with the published ones."
        )
        mean = f"Predicting the mean gives {own['baseline'].iloc[0]:.3f}."
        tie = f"Errors within {_TIE:.0%} of each other are a tie."
        yield Table(rows, caption=f"Test MAE on {data}, under the preset {preset}. {mean} {tie}")


def _zinc_column(pe: str, bonds: bool) -> str:
    return f"{pe}, bonds" if bonds else pe


def _error(runs: pd.DataFrame) -> str:
    return f"{runs['test_mae'].mean():.3f}" if len(runs) else ABSENT


def _winner(runs: pd.DataFrame) -> str | None:
    errors = runs.groupby("model")["test_mae"].mean()
    if len(errors) < 2:
        return None
    return str(errors.idxmin()) if errors.min() < (1 - _TIE) * errors.max() else "a tie"


def _listed(values: Iterable[object]) -> str:
    return ", ".join(map(str, dict.fromkeys(values)))
