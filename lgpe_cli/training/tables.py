"""The tables of models that were trained on pairs: counts by part, their spread over seeds, and the official score."""

import statistics
from collections.abc import Mapping, Sequence

from lgpe_cli.output.tables import Row, Table, by_part, tally_parts
from lgpe_cli.support.spelling import flag
from lgpe_cli.training.trials import NOT_BEGUN, SKIPPED, TrainingCase

OFFICIAL_SEEDS = 10
Trained = Mapping[TrainingCase, Sequence[Row]]
"""For each case, a row for each seed and pair."""

_KEYS = ("model", "pe", "line_graph", "seed")
_ABOUT = ("ceiling_test", "preset", "statistic", "dtype")
_RARE_COUNTS = ("unreliable", "undecided", "not_begun", "ceiling_undecided", "missed")
_STATISTICS = {
    "floored": "Our T², with a floor under the covariance; an unreliable pair does not count.",
    "published": (
        f"BREC's published T². A score is official from the best of {OFFICIAL_SEEDS} seeds on all of BREC, "
        "if no seed fails the reliability check."
    ),
}


def per_pair(trained: Trained) -> Table:
    return Table([row for rows in trained.values() for row in rows])


def counts(trained: Trained, whole_brec: bool = False) -> Table:
    """The pairs distinguished, by part and in all. With several seeds, people get one row for each model."""
    table: list[Row] = []
    people: list[Row] = []
    for case, rows in trained.items():
        own = [row | case.chain.column for row in tally_parts(rows, _KEYS, _tally)]
        table += own
        head = {"model": case.spec.label, "pe": case.spec.pe, "on": case.chain.notation}
        seeds = len({row["seed"] for row in own})
        lines = _one_seed(own) if seeds == 1 else [_over_seeds(own, whole_brec)]
        people += [head | line for line in lines]
    caption = _STATISTICS[table[0]["statistic"]]
    if seeds > 1:
        caption = f"Mean ± standard deviation over {seeds} seeds; failures are summed. {caption}"
    return Table(table, people, caption)


def _tally(rows: Sequence[Row]) -> Row:
    def count(key: str, value: object = True) -> int:
        return [row[key] for row in rows].count(value)

    def known(key: str) -> int | None:
        return None if count(key, None) == len(rows) else count(key)

    return {
        "pairs": len(rows),
        "distinguished": count("distinguished"),
        "before_training": known("before_training"),
        "ceiling": known("ceiling"),
        "above_ceiling": known("above_ceiling"),
        "unreliable": count("unreliable"),
        "undecided": count("raw_count", None),
        "ceiling_undecided": count("ceiling", None) if rows[0]["ceiling_test"] else None,
        "raw_count": count("raw_count"),
        "missed": count("missed"),
        **{key: rows[0][key] for key in _ABOUT},
        "device": "+".join(sorted({row["device"] for row in rows if row["device"]})),
        "seconds": round(sum(row["seconds"] for row in rows), 1),
        "not_begun": count("status", NOT_BEGUN),
    }


def _one_seed(parts: Sequence[Row]) -> list[Row]:
    """The lines of one model, from its row for each part: the main three counts, and others that say something."""
    labels = {"distinguished": "trained"}
    if any(row["before_training"] is not None for row in parts):
        labels["before_training"] = "untrained"
    if parts[0]["ceiling_test"]:
        labels["ceiling"] = f"ceiling {parts[0]['ceiling_test']}"
    if any(row["above_ceiling"] is not None for row in parts):
        labels["above_ceiling"] = "above ceiling"
    labels |= {key: key.replace("_", " ") for key in _RARE_COUNTS if any(row[key] for row in parts)}
    cells = [row | {"count": label, "value": row[key]} for row in parts for key, label in labels.items()]
    return by_part(cells, ("seed", "count"), lambda cell: cell["value"])


def _over_seeds(rows: Sequence[Row], whole_brec: bool) -> Row:
    """The line of one model, from its row for each seed and part."""
    parts: dict[str, list[int]] = {}
    for row in rows:
        parts.setdefault(f"{row['part']} ({row['pairs']})", []).append(row["distinguished"])
    line: Row = {part: f"{statistics.mean(found):.1f} ± {statistics.stdev(found):.1f}" for part, found in parts.items()}
    totals = [row for row in rows if row["part"] == "total"]
    best = max(totals, key=lambda row: row["distinguished"])
    line |= {"best": best["distinguished"], "best seed": best["seed"]}
    if best["ceiling_test"]:
        line["ceiling"] = best["ceiling"]
    for key in ("above_ceiling", *_RARE_COUNTS):
        failures = sum(row[key] or 0 for row in totals)
        if failures or key == "unreliable":
            line[key.replace("_", " ")] = failures
    if best["statistic"] == "published":
        line["official"] = official(totals, whole_brec)
    return line


def official(totals: Sequence[Row], whole_brec: bool) -> int | str:
    """A model's score by BREC's own rule, from its total for each seed; or why it has none."""
    if not whole_brec:
        return "no: not all of BREC"
    if len(totals) != OFFICIAL_SEEDS:
        return f"no: not {OFFICIAL_SEEDS} seeds"
    if any(row["undecided"] for row in totals):
        return "no: undecided pairs"
    if any(row["unreliable"] for row in totals):
        return "no: unreliable"
    return max(row["raw_count"] for row in totals)


def warnings(trained: Trained) -> list[str]:
    """The pairs that a reader of the counts must hear about, by what befell them."""
    lines = []
    for case, rows in trained.items():
        about = f"{case.spec.label} with pe {case.spec.pe} on {case.chain.notation}"
        pairs_by_note: dict[str, set[int]] = {}
        for row in rows:
            if row["note"] and row["status"] not in (SKIPPED, NOT_BEGUN):
                pairs_by_note.setdefault(row["note"], set()).add(row["pair"])
        for note, ids in pairs_by_note.items():
            noun = "pair" if len(ids) == 1 else "pairs"
            lines.append(f"{about}: {note}; {noun} {', '.join(map(str, sorted(ids)))}")
        if left := sum(row["status"] == NOT_BEGUN for row in rows):
            lines.append(
                f"{about}: the budget left {left} of {len(rows)} not begun; with {flag('out')}, a larger one goes on"
            )
    return lines
