"""The examples in openapi.yaml."""

DATASET_ID, MODEL_ID = "d_5f1c09a27be84d36", "m_9b3e41d07ac2f865"
CREATED = "2027-01-04T09:30:00.000Z"

CSV = "tenure,plan,churned\n3,basic,yes\n40,pro,no\n"
DATASET = {
    "id": DATASET_ID,
    "name": "churn.csv",
    "created": CREATED,
    "rows": 2,
    "columns": [
        {"name": "tenure", "type": "number", "missing": 0, "min": 3, "max": 40},
        {"name": "plan", "type": "category", "missing": 0, "distinct": 2},
        {"name": "churned", "type": "category", "missing": 0, "distinct": 2},
    ],
    "notes": [],
}
TRAINING = {"dataset": DATASET_ID, "target": "churned", "name": "churn"}
MODEL = {
    "id": MODEL_ID,
    "name": "churn",
    "version": 1,
    "aliases": ["prod"],
    "status": "ready",
    "progress": {"stage": "done", "fraction": 1},
    "error": None,
    "dataset": DATASET_ID,
    "request": TRAINING,
    "effective_request": TRAINING,
    "pruned_from": None,
    **dict.fromkeys(("created", "started", "finished"), CREATED),
    "target": "churned",
    "task": "classification",
    "classes": ["no", "yes"],
    "inputs": [
        {"name": "tenure", "type": "number", "required": True},
        {"name": "plan", "type": "category", "required": True},
    ],
    "params": {"algorithm": "auto", "criterion": "entropy", "pruning": "cost_complexity"},
    "validation": {"method": "folds", "folds": 5},
    "leaves": 4,
    "depth": 2,
    "metrics": {
        "train": {"accuracy": 0.87, "log_loss": 0.36},
        "validation": {"accuracy": 0.86, "log_loss": 0.37},
        "baseline": {"accuracy": 0.71, "log_loss": 0.6},
    },
    "importance": {"tenure": 0.6, "plan": 0.4},
    "search": None,
    "notes": [],
}
ALIAS = {"name": "churn", "alias": "prod", "version": 1, "model": MODEL_ID, "updated": CREATED}
ROWS = {"rows": [{"tenure": 3, "plan": "basic"}]}
_ANSWER = {"prediction": "yes", "probabilities": {"no": 0.2, "yes": 0.8}}
PREDICTIONS = {"model": MODEL_ID, "version": 1, "predictions": [{**_ANSWER, "rule": 3}]}
SCORED = "prediction,rule,probability_no,probability_yes\nyes,3,0.2,0.8\n"
_CONDITION = {"column": "tenure", "op": "<=", "value": 12.5, "missing": False}
RULES = {"rules": [{"id": 1, "conditions": [_CONDITION], **_ANSWER, "rows": 240}]}
INFERENCE = {
    "inputs": [
        {"name": "tenure", "datatype": "FP64", "shape": [1], "data": [3]},
        {"name": "plan", "datatype": "BYTES", "shape": [1], "data": ["basic"]},
    ]
}
PROBLEM = {
    "type": "about:blank",
    "title": "Unprocessable Entity",
    "status": 422,
    "code": "unknown_column",
    "detail": "The table has no column 'churn'. Did you mean 'churned'?",
}
