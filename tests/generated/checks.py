"""Hold `lgpe check` against what a model is known to be: sound, or with one fault."""

from lgpe_cli import check

from .faults import FAULTS
from .witnesses import shows_its_fault

_TRUE_OF_SOME_SOUND_MODELS = {"weights", "inputs"}
"""Such notes are no false alarms: a softmax forgets the bias of its scores, and a virtual node the arcs."""


def problems_with_checks(design, counts, only=()):
    """Yield a sentence for each fault that is missed, each false alarm and each witness that shows nothing."""
    like = design.examples() if design.has_example else None
    chosen = {"only": only} if only else {"skip": "strength"}
    table = check(design.build(), like=like, pe=design.inputs.encoding, **chosen).set_index("check")
    fault = FAULTS.get(design.fault)
    if fault and table.at[fault.check, "result"] != fault.result:
        found = table.loc[fault.check]
        yield f"missed: {fault.check} is '{found.result}', not '{fault.result}' {found.witness[-200:]}"

    expected = {fault.check, *fault.may_also_fail} if fault else set()
    for name, row in table[table["result"].isin(["fails", "note"])].iterrows():
        counts[f"check: {name} {row.result}"] += 1
        is_harmless = row.result == "note" and (fault or name in _TRUE_OF_SOME_SOUND_MODELS)
        if name not in expected and not is_harmless:
            yield f"false alarm: {name} is '{row.result}' at {row['where']}: {row.witness[-200:]}"
        if row.witness.startswith("["):
            counts["check: witnesses followed"] += 1
            if not shows_its_fault(design, row.witness):
                yield f"idle witness: {name}, with the change {row.change}: {row.witness[-200:]}"
    if not fault:
        due = ["runs", "finite", "gradients", "repeatable", "node-order", "arc-order", "batch"]
        due += ["rotation", "translation"] if design.inputs.positions else []
        due += ["sign", "basis"] if design.inputs.has_eigenvectors else []
        for name in due:
            if table.at[name, "result"] == "not run":
                yield f"not run: {name}: {table.at[name, 'witness']}"
