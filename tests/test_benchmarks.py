"""The harness's bookkeeping. Nothing here depends on how fast anything runs."""

import numpy as np
import pytest

from benchmarks import data, harness, report
from benchmarks.workloads import discover

WORKLOADS = discover()


@pytest.mark.parametrize("name", WORKLOADS)
def test_pytree_reports_work_that_peers_can_be_checked_against(name):
    workload = WORKLOADS[name]
    trial = workload.contenders[0].prepare(workload.data(1e-4))
    work = trial.work(trial.run())
    assert workload.contenders[0].needs == "pytree"
    assert workload.differences(work, work) == []


def test_different_work_and_missed_targets_are_shown():
    ours = harness.Contender("pytree", "pytree", None)
    workload = harness.Workload("job", "a job", None, [ours], target=2, tolerances={"leaves": 0.1})
    results = {
        "pytree": harness.Measurement(1.0, 3, {"leaves": 100}, None),
        "alike": harness.Measurement(4.0, 1, {"leaves": 95}, None),
        "lazy": harness.Measurement(1.5, 3, {"leaves": 50}, None),
    }
    assert ["differs" in line for line in report.details(workload, results).splitlines()[-3:]] == [0, 0, 1]
    assert report.overview([(workload, results)]).endswith("| a job | 1 | lazy | 1.5 | 1.5 | 2 (missed) |")
    assert workload.differences({"leaves": 1}, {"error": 1}) == ["nothing to compare"]


def test_mixed_data_has_its_gaps_only_in_the_predictors():
    problem = data.problem(data.mixed, 3000, 300, classes=3, missing=0.1)(1)
    assert problem.train["y"].value_counts().tolist() == [1000] * 3
    matrix = data.as_matrix(problem.train)
    np.testing.assert_array_equal(np.isnan(matrix), problem.train.drop(columns="y").isna())
    np.testing.assert_allclose(np.isnan(matrix).mean(axis=0), [0.1] * 20, atol=0.03)
    assert problem.error(problem.test["y"]) == problem.error(data.as_target(problem.test)) == 0
