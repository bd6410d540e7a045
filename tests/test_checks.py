import math

import numpy as np
import pytest

from pytree._checks import choice, flag, nearest, number, reject_unknown, warn, whole


@pytest.mark.parametrize("value", [3, 3.0, np.int8(3), np.float32(3), np.array(3)])
def test_numbers_of_any_type_come_back_plain(value):
    real, count = number("cp", value, low=3, high=3), whole("size", value, low=0)
    assert (real, type(real), count, type(count)) == (3, float, 3, int)


@pytest.mark.parametrize("check", [number, whole])
@pytest.mark.parametrize("value", ["3", True, np.True_, None, [3], math.nan, 3j, -1, 11, 10**400])
def test_what_is_not_a_number_in_range_is_refused_by_name(check, value):
    with pytest.raises((TypeError, ValueError), match=r"mincut must be a .*number from 0 to 10, not"):
        check("mincut", value, low=0, high=10)


@pytest.mark.parametrize("value", [2.5, math.inf])
def test_only_whole_refuses_fractions_and_infinity(value):
    assert number("k", value) == value
    with pytest.raises(ValueError, match="k must be a whole number"):
        whole("k", value)


def test_flags():
    assert [flag("all", value) for value in (True, np.False_, 1, 0)] == [True, False, True, False]
    for value in ("FALSE", None, 2, [True]):
        with pytest.raises(TypeError, match="all must be True or False"):
            flag("all", value)


def test_a_choice_takes_a_unique_prefix():
    options = ("class", "classic", "vector")
    assert [choice("type", value, options) for value in ("class", "v")] == ["class", "vector"]
    with pytest.raises(ValueError, match="could be any of 'class', 'classic'"):
        choice("type", "cl", options)
    with pytest.raises(ValueError, match=r"type must be one of.*Did you mean 'vector'"):
        choice("type", "Vectr", options)
    with pytest.raises(TypeError, match="type must be one of"):
        choice("type", 1, options)


def test_an_unknown_keyword_gets_the_nearest_or_the_list():
    assert nearest("zzz", ["mindev"]) == ""
    with pytest.raises(TypeError, match=r"gbm\(\) has no argument 'n.trees'. Did you mean 'n_trees'"):
        reject_unknown("gbm", ["n.trees"], ["n_trees"])
    with pytest.raises(TypeError, match="It takes 'n_trees'"):
        reject_unknown("gbm", ["zzz"], ["n_trees"])


def test_a_warning_points_at_the_caller():
    with pytest.warns(UserWarning, match="careful") as caught:
        warn("careful")
    assert caught[0].filename == __file__
