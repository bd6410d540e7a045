import copy
import gzip
import json
import multiprocessing
import pickle
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pytree import rnorm, runif, sample, set_seed
from pytree._r.random import Stream, stream_for


def replay(case):
    set_seed(case["seed"], case["kind"])
    drawn = sample(int(case["n"]), case["size"], case["replace"], case["prob"])
    got = [*drawn, *runif(3, [0, 1, -2], 1), *rnorm(3, [1, 2], [2, 0, 0.1])]
    return got, [float.fromhex(text) for text in case["want"]]


def test_draws_recorded_from_r():
    lines = gzip.decompress(Path(__file__).with_name("draws.jsonl.gz").read_bytes()).splitlines()
    assert len(lines) == 300
    for line in lines:
        got, want = replay(json.loads(line))
        assert got[:-3] == want[:-3]
        assert got[-3:] == pytest.approx(want[-3:], rel=1e-14)  # log() may differ in its last bit


def test_words_equal_numpys_twister_across_blocks():
    stream, twister = Stream(42), np.random.MT19937()
    twister.state = {"bit_generator": "MT19937", "state": {"key": np.array(stream._save()[0]), "pos": 624}}
    got = np.concatenate([stream.uniform(n) for n in (1, 623, 0, 624, 5000)])
    np.testing.assert_array_equal(got, twister.random_raw(len(got)) / 2**32)


def test_normals_are_quantiles_of_two_uniforms():
    coarse, fine = runif(20_000, seed=3).reshape(-1, 2).T
    want = [statistics.NormalDist().inv_cdf(p) for p in (np.floor(2**27 * coarse) + fine) / 2**27]
    np.testing.assert_allclose(rnorm(10_000, seed=3), want, rtol=1e-14)


@pytest.mark.parametrize("duplicate", [copy.copy, lambda stream: pickle.loads(pickle.dumps(stream))])
def test_a_copy_carries_on_from_the_same_place(duplicate):
    stream = Stream(7, "rounding")
    stream.uniform(700)
    twin = duplicate(stream)
    assert (twin.seeded, twin.sample_kind) == (True, "rounding")
    np.testing.assert_array_equal(twin.sample(1000), stream.sample(1000))


def test_a_new_stream_takes_the_current_sample_kind():
    set_seed(5, sample_kind="rounding")
    assert (Stream(1).sample(10) + 1).tolist() == [3, 4, 5, 7, 2, 8, 9, 6, 10, 1]


def test_a_seed_argument_gives_the_same_draws_whatever_came_before():
    set_seed(5, sample_kind="rounding")
    assert (sample(10, seed=1) + 1).tolist() == [9, 4, 7, 1, 2, 5, 3, 10, 6, 8]
    np.testing.assert_array_equal(runif(3), runif(3, seed=5))


def test_an_unseeded_stream_starts_from_entropy():
    assert not stream_for(None).seeded
    assert Stream().uniform(2).tolist() != Stream().uniform(2).tolist()
    set_seed(1)
    assert stream_for(None).seeded


def test_threads_share_the_stream_without_losing_a_draw():
    set_seed(1)
    with ThreadPoolExecutor(4) as pool:
        drawn = np.concatenate(list(pool.map(runif, [500] * 200)))
    np.testing.assert_array_equal(np.sort(drawn), np.sort(runif(100_000, seed=1)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", [None, 1])
def test_a_forked_child_repeats_the_parent_only_when_seeded(seed):
    set_seed(seed)
    lock = stream_for(None).lock
    with ThreadPoolExecutor(1) as holder:
        holder.submit(lock.acquire).result()
        try:
            with multiprocessing.get_context("fork").Pool(1) as pool:
                child = pool.apply_async(runif, [3]).get(20)
        finally:
            holder.submit(lock.release)
    assert np.array_equal(child, runif(3)) == (seed is not None)


def test_sample_returns_the_items_themselves():
    order = sample(3, seed=4).tolist()
    mixed = [1, "a", (2, 3)]
    assert sample(mixed, seed=4).tolist() == [mixed[i] for i in order]
    assert sample(range(10, 40, 10), seed=4).tolist() == [10 + 10 * i for i in order]
    series = pd.Series([5, 6, 7], index=[2, 0, 1])
    pd.testing.assert_series_equal(sample(series, seed=4), series.iloc[order])
    assert len(sample(7, 7 / 2)) == 3
    assert len(sample([])) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sample(3, 4), "replace=True"),
        (lambda: sample(0, 1, True), "x is empty"),
        (lambda: sample(3, -1), "size"),
        (lambda: sample("abc"), "x must be"),
        (lambda: sample({1, 2}), "ordered"),
        (lambda: sample(pd.DataFrame({"a": [1, 2]})), "rows of a table"),
        (lambda: sample(3, prob=[1, 1]), "2 weights for 3"),
        (lambda: sample(2, prob=[1, -1]), "negative"),
        (lambda: sample(2, prob=[1, np.nan]), "prob"),
        (lambda: sample(2, prob=[1, 0]), "only 1 positive"),
        (lambda: runif(2, 1, 0), "min"),
        (lambda: rnorm(2, sd=-1), "sd"),
        (lambda: rnorm(2, "1"), "mean"),
        (lambda: set_seed(1.5), "seed"),
        (lambda: set_seed(1, "r"), "sample_kind"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
