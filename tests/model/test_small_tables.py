"""Training, and its explanation, where nodes hold very few rows."""

import pytest

from secateur.model.candidates import candidates
from secateur.model.train import train
from tests.learning import learn, table_of

ID3 = {"params": {"algorithm": "id3"}, "validation": {"method": "none"}}


@pytest.mark.parametrize("weight", [1 / 6, 2 / 3, 0.1, 0.3, 12.345678])
def test_equal_weights_give_the_unweighted_tree(tmp_path, weight):
    columns = {"x": [0, 1, 2, 3], "y": list("abab"), "w": [weight] * 4}
    assert learn(tmp_path, columns, weight="w", features=["x"], **ID3).tree.n_leaves == 4


def test_candidates_at_a_pure_leaf_under_homogeneity(tmp_path):
    columns = {"x": [1, 2, 8, 9], "c": list("uvuv"), "y": list("aabb")}
    request = ID3 | {
        "target": "y",
        "features": ["x", "c"],
        "params": {"algorithm": "c45", "criterion": "homogeneity", "min_samples_leaf": 1},
    }
    table = table_of(tmp_path, columns)
    model = train(request, table)
    for node in range(len(model.tree)):
        found = candidates(model, request, table, node)["candidates"]
        assert all(len(one["branches"]) >= 2 for one in found)
