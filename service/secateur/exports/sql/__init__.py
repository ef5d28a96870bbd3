"""Rules as one SELECT that adds the answers to a table's own columns."""

from secateur.exports.sql.dialects import DIALECTS, IDENTIFIER_CASES
from secateur.exports.sql.query import render

__all__ = ["DIALECTS", "IDENTIFIER_CASES", "render"]
