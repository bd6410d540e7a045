"""From batches of trees to a `Forest`."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from pytree._core.nodes import concatenate
from pytree._forest.growth import Seeds, grow_batches
from pytree._forest.model import Forest
from pytree._forest.proximity import check_size, leaves_of, proximities
from pytree._forest.report import print_trace
from pytree._forest.scores import HeldOut, Scorer
from pytree._forest.settings import UNSUPERVISED, Settings, grown_response
from pytree._frame.schema import Design
from pytree._progress import Progress


def grow_forest(
    call: str,
    design: Design,
    settings: Settings,
    seeds: Seeds,
    n_jobs: int | None,
    progress: Progress,
    test: Design | None = None,
    trace: int = 0,
) -> Forest:
    """Grow a tree for each seed. Sums take the trees one by one, so the batches leave no mark on them."""
    n_rows, n_columns = design.n_rows, len(design.columns)
    if settings.proximity:
        check_size(n_rows + (test.n_rows if test else 0), n_rows + (test.n_rows if test else 0))
    scorer = Scorer(grown_response(design), settings, test)
    gains = np.zeros(n_columns)
    rises = np.zeros((2, n_columns, settings.n_classes + 1))
    local = np.zeros((n_columns, n_rows * settings.local_imp))
    parts, values, left_out, draws, done = [], [], [], [], 0
    with closing(grow_batches(design, settings, seeds, n_jobs)) as batches:
        for batch in batches:
            scorer.add(batch.nodes, batch.values, batch.stops)
            gains = _add_in_turn(gains, batch.gains)
            if batch.rises is not None:
                rises = _add_in_turn(rises, np.stack([batch.rises, batch.rises**2], axis=1))
            for of_tree in () if batch.local is None else batch.local:
                local += of_tree[:, :n_rows]
            if batch.draws is not None:
                draws.append(batch.draws[:, :n_rows])
            if settings.keep_forest or settings.proximity:
                parts.append(batch.nodes)
                values.append(batch.values)
            left_out.append(np.packbits(batch.stops[:, :n_rows] >= 0, axis=1))
            if trace:
                print_trace(scorer, done, trace)
            done += len(batch.stops)
            progress.advance(len(batch.stops))
    forest = Forest(
        call=call,
        design=design,
        settings=settings,
        ntree=len(seeds),
        nodes=concatenate(parts, consume=True) if parts else None,
        values=np.concatenate(values) if values else None,
        left_out=np.concatenate(left_out),
        draws=np.concatenate(draws) if draws else None,
        gains=gains,
        rises=rises if settings.importance else None,
        local_rises=local if settings.local_imp else None,
    )
    forest = with_results(forest, scorer, n_jobs)
    return forest if settings.keep_forest else replace(forest, nodes=None, values=None)


def _add_in_turn(total: Any, terms: Any) -> Any:
    return np.add.accumulate(np.concatenate([total[None], terms]))[-1].copy()


def with_results(forest: Forest, scorer: Scorer, n_jobs: int | None) -> Forest:
    """The forest with the scores of its trees, and the proximities that its settings ask for."""
    design, settings, test = forest.design, forest.settings, scorer.test
    scores, *test_scores = scorer.scores()
    if settings.type == UNSUPERVISED and scores.votes is not None:
        real = slice(design.n_rows)
        scores = replace(
            scores,
            fitted=scores.fitted[real],
            votes=scores.votes[real],
            times=scores.times[real],
            errors=None,
        )
    near = near_test = held_out = None
    if settings.proximity:
        nodes, _ = forest.trees("proximity")
        stops = leaves_of(nodes, design, forest.left_out if settings.oob_prox else None, n_jobs)
        near = proximities(stops, stops, len(nodes), n_jobs)
        if test is not None:
            stops = leaves_of(nodes, test, None, n_jobs)
            others = np.hstack([stops, leaves_of(nodes, design, None, n_jobs)])
            near_test = proximities(stops, others, len(nodes), n_jobs)
    if test is not None:
        held_out = HeldOut(
            design=test, scores=test_scores[0], proximities=near_test, training_index=design.index
        )
    return replace(forest, scores=scores, test=held_out, coefs=scorer.coefs(), proximities=near)
