"""Model to rule list to each output format."""

from secateur.exports.formats import (
    EXPORT_FORMATS,
    RULE_FORMATS,
    Rendered,
    render_export,
    render_rules,
)
from secateur.exports.imported import read_export
from secateur.exports.review import SORTS
from secateur.exports.source import Origin
from secateur.exports.sql import DIALECTS, IDENTIFIER_CASES

__all__ = [
    "DIALECTS",
    "EXPORT_FORMATS",
    "IDENTIFIER_CASES",
    "RULE_FORMATS",
    "SORTS",
    "Origin",
    "Rendered",
    "read_export",
    "render_export",
    "render_rules",
]
