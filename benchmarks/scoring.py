"""Scoring a CSV file through HTTP, beside pandas and scikit-learn.

    python -m benchmarks.scoring [--rows 1000000] [--columns 20] [--kind mixed] [--repeats 3]

Both sides grow a tree of depth 10 on 50,000 other rows. secateur's time runs from the request's
first byte until the answer is in a file. The peer's is `read_csv`, turning categories and dates
into numbers, `predict_proba` and `to_csv` of the prediction and the probabilities, in this process.
Each figure is the best of the repeats, taken in turns.
"""

import tempfile
from pathlib import Path

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks.upload import MB, main, make_table, seconds
from tests.live import Server

TRAINING_ROWS = 50_000
SIZE = {"max_depth": 10, "min_samples_leaf": 20}


class Peer:
    def __init__(self, training: Path) -> None:
        table = pd.read_csv(training)
        labels = table.pop("label")
        words = table.select_dtypes(exclude="number")
        self.levels = {name: pd.Index(sorted(words[name].dropna().unique())) for name in words}
        self.tree = DecisionTreeClassifier(**SIZE).fit(self._numeric(table), labels)

    def _numeric(self, table: pd.DataFrame) -> pd.DataFrame:
        codes = {
            name: pd.Categorical(table[name]).set_categories(levels).codes
            for name, levels in self.levels.items()
        }
        return table.assign(**codes)

    def score(self, source: Path, destination: Path) -> None:
        shares = self.tree.predict_proba(self._numeric(pd.read_csv(source)))
        answers = pd.DataFrame(shares, columns=self.tree.classes_).add_prefix("probability_")
        answers.insert(0, "prediction", self.tree.classes_[shares.argmax(axis=1)])
        answers.to_csv(destination, index=False)


def measure(n_rows: int, n_columns: int, kind: str, repeats: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name, Server(web_workers=1) as server:
        training, file, out = (Path(name) / each for each in ("train.csv", "new.csv", "out.csv"))
        make_table(TRAINING_ROWS, n_columns, kind, seed=1).write_csv(training)
        make_table(n_rows, n_columns, kind).drop("label").write_csv(file)
        params = {"algorithm": "cart", "pruning": "none", **SIZE}
        model = server.train(training, "label", params=params, validation={"method": "none"})
        peer = Peer(training)

        def score() -> None:
            out.write_bytes(server.post(f"/v1/models/{model['id']}/predict", data=file).expect(200))

        ours, theirs = [], []
        for _ in range(repeats):
            theirs.append(seconds(lambda: peer.score(file, out)))
            expected = pd.read_csv(out)["prediction"]
            ours.append(seconds(score))
        agreement = (pd.read_csv(out)["prediction"] == expected).mean()
        size = file.stat().st_size
    return {
        "file, MB": size / MB,
        "columns that the tree reads": sum(each["required"] for each in model["inputs"]),
        "share of rows on which the two trees agree": agreement,
        "secateur, s": min(ours),
        "pandas and scikit-learn, s": min(theirs),
        "times as fast (target: 3)": min(theirs) / min(ours),
    }


if __name__ == "__main__":
    main(measure, __doc__, n_columns=20)
