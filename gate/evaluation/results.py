"""The per-case results file."""

import json
from collections.abc import Iterator, Sequence

from gate.evaluation.runs import Run
from gate.evaluation.summary import flip, is_right


def result_lines(runs: Sequence[Run]) -> Iterator[str]:
    """A line of JSON for each candidate and case: the decision's fields, the row's labels and its flip."""
    for run in runs:
        for case, trial in run.trials.items():
            sample = trial.sample
            flipped = flip(runs[0].trials.get(case), trial)
            about = {
                "candidate": run.name,
                "case": sample.name,
                "file": sample.file,
                "place": sample.place,
                "by": sample.groups,
                "grounded": sample.grounded,
                "expected_decision": sample.expected_decision,
                "correct": is_right(trial),
                "flipped_from": flipped.before if flipped else None,
                "cost": trial.cost,
            }
            yield json.dumps(about | trial.whole.fetch().model_dump(mode="json")) + "\n"
