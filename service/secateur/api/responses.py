"""The schemas of answers, for openapi.yaml."""

from typing import Any

from marshmallow import INCLUDE, Schema, fields, validate

from secateur.api.requests import STATUSES


def _field(kind: Any, *inner: Any) -> Any:
    def make(
        description: str = "", *, null: bool = False, optional: bool = False, **more: Any
    ) -> Any:
        metadata = ({"description": description} if description else {}) | more
        return kind(*inner, required=not optional, allow_none=null, metadata=metadata)

    return make


text, whole, number, flag, anything = map(
    _field, (fields.String, fields.Integer, fields.Float, fields.Boolean, fields.Raw)
)
mapping = _field(fields.Dict)


def one(schema: type[Schema], description: str = "", **options: Any) -> Any:
    return _field(fields.Nested, schema)(description, **options)


def many(item: Any, description: str = "", **options: Any) -> Any:
    inner = fields.Nested(item) if isinstance(item, type) else item
    return _field(fields.List, inner)(description, **options)


def by_name(description: str, **options: Any) -> Any:
    return mapping(description, additionalProperties={"type": "number"}, **options)


def label(description: str = "", **options: Any) -> Any:
    kinds = [{"type": kind} for kind in ("string", "number", "boolean")]
    return anything(description, oneOf=kinds, **options)


def choice(values: list[str]) -> Any:
    return fields.String(required=True, validate=validate.OneOf(values))


def moment(description: str = "", **options: Any) -> Any:
    return text(description, format="date-time", **options)


class Answer(Schema):
    """Later releases may add fields."""

    class Meta:
        unknown = INCLUDE


def page_of(item: type[Schema]) -> type[Schema]:
    cursor = text("The `after` of the next page.", null=True)
    return Answer.from_dict({"items": many(item), "next": cursor}, name=f"{item.__name__}List")


class Problem(Answer):
    type = text()
    title = text()
    status = whole()
    code = text("Stable, for programs.")
    detail = text("What is wrong, where, and what would work.")


class Note(Answer):
    code = text()
    message = text()
    column = text(null=True)


class Status(Answer):
    status = text()


class Source(Answer):
    name = text()


class Column(Answer):
    name = text()
    type = choice(["number", "category", "date", "text"])
    missing = whole("How many rows have no value.")


class Dataset(Answer):
    id = text()
    name = text(null=True)
    created = moment()
    rows = whole()
    columns = many(Column, "Each also has its range, or its commonest values.")
    notes = many(Note, "What was merged, dropped or renamed.")


class DatasetRows(Answer):
    rows = many(fields.Dict(), "As they were read: numbers, strings, ISO dates and nulls.")
    next = whole("The offset of the next page.", null=True)


class Progress(Answer):
    stage = text()
    fraction = number()


class Input(Answer):
    name = text()
    type = choice(["number", "category", "date"])
    required = flag("Whether the tree reads it.")


class Scores(Answer):
    """Classification has the first four and regression the last three. Undefined is null."""

    accuracy = number(null=True, optional=True)
    log_loss = number(null=True, optional=True)
    auc = number(null=True, optional=True)
    cost = number("The mean cost of a row, under `costs`.", null=True, optional=True)
    r2 = number(null=True, optional=True)
    rmse = number(null=True, optional=True)
    mae = number(null=True, optional=True)


class Metrics(Answer):
    train = one(Scores)
    validation = one(Scores, "On rows that the tree was not grown on.", null=True)
    baseline = one(Scores, "Of giving every row one answer.")


class Model(Answer):
    id = text()
    name = text()
    version = whole()
    aliases = many(fields.String())
    status = choice(STATUSES)
    progress = one(Progress)
    error = one(Problem, "Why it failed.", null=True)
    dataset = text(null=True)
    request = mapping("As it was sent.", null=True)
    effective_request = mapping("With what `like` and an upload added.", null=True)
    pruned_from = text(null=True)
    created = moment()
    started = moment(null=True)
    finished = moment(null=True)
    target = text()
    task = choice(["classification", "regression"])
    params = mapping("Every value in force.")
    classes = many(label(), "Null in regression. This and the rest wait for `ready`.", null=True)
    inputs = many(Input, null=True)
    validation = mapping("The method that was used.", null=True)
    leaves = whole(null=True)
    depth = whole(null=True)
    metrics = one(Metrics, null=True)
    importance = by_name("Each input's share of the impurity removed.", null=True)
    search = many(fields.Dict(), "Each candidate's params, score and size.", null=True)
    notes = many(Note)


class Alias(Answer):
    name = text()
    alias = text()
    version = whole()
    model = text()
    updated = moment()


class OfModel(Answer):
    model = text("The id of the model that answered.")
    version = whole()


class Condition(Answer):
    column = text("A column, or an attribute constructed from columns.")
    op = text()
    value = anything(null=True)
    missing = flag("Whether a missing value passes.")


class Prediction(Answer):
    prediction = label()
    probabilities = by_name("By class.", optional=True)
    rule = whole("The id of the rule that answered.")
    unseen = many(fields.String(), "Columns whose category training never saw.", optional=True)
    conditions = many(Condition, "With `explain`.", optional=True)
    baseline = number("With `explain`: the root's value.", optional=True)
    contributions = by_name("With `explain`: they add up from the baseline.", optional=True)


class Predictions(OfModel):
    predictions = many(Prediction, "In the order of the rows.")


class Node(Answer):
    id = whole()
    parent = whole(null=True)
    column = text("What the node tests; null on a leaf.", null=True)
    children = many(fields.Integer())
    condition = one(Condition, "What leads here from the parent.", null=True)
    rows = number()
    counts = by_name("Training rows by class.", null=True)
    impurity = number()
    prediction = label()


class Tree(OfModel):
    nodes = many(Node, "Root first.")


class Candidate(Answer):
    column = text()
    impurity_after = number(null=True)
    gain = number(null=True)
    gain_ratio = number(null=True)
    homogeneous_rows = number("Rows that land in pure branches.", null=True)
    missing_rows = number()
    chosen = flag("Whether the node makes this split.")
    branches = many(fields.Dict(), "Each one's condition, rows, impurity, and counts or mean.")


class Candidates(OfModel):
    node = whole()
    criterion = text()
    rows = number()
    impurity = number()
    candidates = many(Candidate, "Best first.")


class Step(Answer):
    leaves = whole()
    alpha = number(null=True)
    train = number("The mean loss on the training rows.")
    validation = number(null=True)
    standard_error = number(null=True)
    chosen = flag()


class Pruning(OfModel):
    steps = many(Step, "From the largest tree to the root alone.")


class Rule(Answer):
    id = whole("Its leaf's id, and the `rule` of a prediction.")
    conditions = many(Condition)
    prediction = label()
    probabilities = by_name("By class.", null=True, optional=True)
    rows = number()


class Rules(Answer):
    rules = many(Rule)


class Standing(Answer):
    rows = number()
    share = number()
    score = number("Accuracy, or the root mean squared error.", null=True)


class RuleStanding(Answer):
    id = whole()
    text = text()
    prediction = label()
    then = one(Standing, "On the training rows.")
    now = one(Standing, "On this dataset.")


class Evaluation(OfModel):
    metrics = one(Scores)
    confusion = anything("Rows by actual and predicted class. Null in regression.", null=True)
    rules = many(RuleStanding)
    notes = many(Note)
