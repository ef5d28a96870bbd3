"""A worker as `serve` starts it: given its settings as JSON, and the process to end with."""

import sys

import orjson

from secateur import logs
from secateur.settings import Settings
from secateur.worker.loop import work

settings = Settings.from_dict(orjson.loads(sys.argv[1]))
logs.configure(settings.log_level)
work(settings, parent=int(sys.argv[2]))
