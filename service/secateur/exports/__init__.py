"""Model to rule list to each output format."""

from secateur.exports.formats import (
    EXPORT_FORMATS,
    RULE_FORMATS,
    Rendered,
    read_export,
    render_export,
    render_rules,
)
from secateur.exports.review import SORTS
from secateur.exports.source import Origin

__all__ = [
    "EXPORT_FORMATS",
    "RULE_FORMATS",
    "SORTS",
    "Origin",
    "Rendered",
    "read_export",
    "render_export",
    "render_rules",
]
