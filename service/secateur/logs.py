"""Logs: one JSON object a line on standard error, free of keys and of rows' data."""

import logging
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson

logger = logging.getLogger("secateur")


def log(message: str, level: int = logging.INFO, **fields: Any) -> None:
    logger.log(level, message, extra={"fields": fields})


def log_exception(message: str, **fields: Any) -> None:
    logger.exception(message, extra={"fields": fields})


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage().strip(),
            "pid": record.process,
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own message may quote a cell, so only `debug` shows it.
            debugging = logger.isEnabledFor(logging.DEBUG)
            entry["exception"] = repr(error) if debugging else type(error).__name__
            entry["traceback"] = "".join(traceback.format_tb(error.__traceback__))
        return orjson.dumps(entry, default=str, option=orjson.OPT_UTC_Z).decode()


def json_handler() -> logging.Handler:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    return handler


def configure(level: str) -> None:
    """Log this package from `level` up, and libraries from warnings up."""
    logging.basicConfig(handlers=[json_handler()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logger.setLevel(level.upper())
