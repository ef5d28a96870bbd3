"""A model as the store takes it."""

import orjson

from secateur.model import document
from secateur.model.describe import summary
from secateur.model.model import Model


def stored_form(model: Model) -> tuple[bytes, bytes]:
    """Its summary, which lists can show without loading it, and its document."""
    return orjson.dumps(summary(model), option=orjson.OPT_SERIALIZE_NUMPY), document.dumps(model)
