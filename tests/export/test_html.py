from xml.etree import ElementTree

import numpy as np
import pandas as pd

from pytree import datasets, prune_tree, tree
from pytree._export.html import card_html, table_html, tree_html

MARKUP = '<script>"$x$"&</script>'


def parsed(html):
    """The page as elements, which also shows that its tags are balanced."""
    return ElementTree.fromstring(html.replace("<details open>", '<details open="">'))


def rows(html):
    found = (element for element in parsed(html).iter() if "pt-row" in element.get("class", ""))
    return [["".join(cell.itertext()) for cell in row][:4] for row in found]


def test_a_tree_lists_its_nodes():
    fit = prune_tree(tree("Species ~ .", datasets.load("iris")), best=2)
    assert rows(fit._repr_html_()) == [
        ["node", "n", "deviance", "prediction"],
        ["1)root", "150", "329.6", "setosa"],
        ["2)Petal.Length < 2.45", "50", "0", "setosa"],
        ["3)Petal.Length > 2.45", "100", "138.6", "versicolor"],
    ]
    assert rows(tree_html(fit.view()))[3][0] == "3)Petal.Length >= 2.45"
    assert 'title="versicolor: 50.0%"' in fit._repr_html_()


def test_dropped_rows_are_counted():
    assert "42 rows dropped" in tree("Ozone ~ .", datasets.load("airquality"))._repr_html_()


def test_all_text_is_escaped():
    values = [MARKUP, "b"] * 10
    frame = pd.DataFrame({MARKUP: values, "y": values}, index=values)
    pages = [
        tree("y ~ .", frame)._repr_html_(),
        table_html(frame, MARKUP),
        card_html(MARKUP, {MARKUP: MARKUP}, {MARKUP: frame}, MARKUP),
    ]
    for page in pages:
        assert "<script" not in page
        assert MARKUP in "".join(parsed(page).itertext())


def test_a_huge_tree_or_table_stays_small():
    x = np.arange(50_000.0)
    fit = tree("y ~ x", {"x": x, "y": np.random.default_rng(0).normal(size=len(x))}, mindev=0, minsize=2)
    page = tree_html(fit.view())
    assert len(fit.nodes) > 50_000
    assert len(page) < 300_000
    assert f"of {len(fit.nodes):,} nodes" in page
    assert 1 < len(rows(page)) <= 502
    assert len(parsed(table_html(pd.DataFrame({"x": x}), "")).findall(".//tbody/tr")) == 61


def test_a_card_formats_its_numbers():
    page = parsed(card_html("Forest", {"trees": 500, "error": 1 / 3}))
    assert [cell.text for cell in page.iter("td")] == ["500", "0.3333"]
