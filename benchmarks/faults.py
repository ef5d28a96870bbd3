"""Random SIGKILLs under uploads, training and predictions.

    python -m benchmarks.faults [--kills 100] [--seed 1]

Three callers upload, delete, train and predict, and retry with an Idempotency-Key. Meanwhile a web
worker, the training worker, its child, the master or all of them are killed. Afterwards every
acknowledged dataset and model must be there exactly once, every job must have ended, every ready
model must answer as the reference does, no stray file may be left, and the database must pass
`PRAGMA integrity_check`. Anything else ends in an error.
"""

import argparse

from tests import faults

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    # Twenty folds make a job last long enough for most kills to land inside one.
    request = {"features": ["tenure", "plan"], "validation": {"method": "folds", "folds": 20}}
    for name, count in faults.run(arguments.kills, arguments.seed, 25, request).items():
        print(f"{name}: {count}")
    print("nothing was lost")
