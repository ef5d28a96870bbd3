"""What an operator can set. Each field is a command-line option and a `SECATEUR_*` variable."""

# ruff: noqa: RUF009

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MB = 2**20


def _option(default: Any, commands: str, description: str, **limits: Any) -> Any:
    """A field that `commands` take as an option; `limits` are `least`, `most` or `choices`."""
    about = {"commands": commands.split(), "help": description, **limits}
    return field(default=default, metadata=about)


@dataclass(frozen=True)
class Settings:
    data_dir: Path = _option(
        Path("data"), "serve worker keys backup", "Holds the database and the datasets."
    )
    host: str = _option("127.0.0.1", "serve", "The address to listen on.")
    port: int = _option(8000, "serve", "The port to listen on.", least=1, most=65535)
    web_workers: int = _option(1, "serve", "Processes that answer requests.", least=1)
    train_workers: int = _option(1, "serve", "Jobs that train at once.", least=0)

    no_auth: bool = _option(False, "serve", "Ask for no key, and serve this machine alone.")
    admin_key_file: Path | None = _option(None, "serve", "Admin keys of your choice, one a line.")
    predict_key_file: Path | None = _option(
        None, "serve", "Predict keys of your choice, one a line."
    )

    source: tuple[str, ...] = _option(
        (), "serve", "NAME=URL of a database that callers may query. Repeat it for several."
    )
    query_seconds: float = _option(300, "serve", "The time limit of a source's query.", least=0.1)

    max_upload_mb: float = _option(
        16384, "serve", "The largest file, also after decompression.", least=0.001
    )
    max_json_mb: float = _option(64, "serve", "The largest JSON request.", least=0.001)
    max_rows: int = _option(200_000_000, "serve", "The most rows of a table.", least=1)
    max_columns: int = _option(20_000, "serve", "The most columns of a table.", least=1)
    max_queue: int = _option(1000, "serve", "The most jobs that may wait.", least=1)
    model_cache_mb: float = _option(
        512, "serve", "Memory for loaded models, in each web worker.", least=0
    )
    disk_reserve_mb: float = _option(
        256, "serve worker", "Free disk below which uploads and jobs are refused.", least=0
    )

    job_seconds: float = _option(21600, "serve worker", "The time limit of a job.", least=0.01)
    job_memory_mb: float | None = _option(
        None, "serve worker", "The memory limit of a job.  [default: 80% of the machine's]", least=1
    )
    lease_seconds: float = _option(
        30, "serve worker", "How long a stalled worker keeps its job.", least=1
    )
    dask: str | None = _option(None, "serve worker", "A Dask scheduler, as tcp://HOST:PORT.")
    dask_min_rows: int = _option(
        1_000_000, "serve worker", "Smaller tables train here, not on Dask.", least=0
    )
    dask_wait_seconds: float = _option(
        60, "serve worker", "How long a job waits for the scheduler or for workers.", least=0.1
    )

    log_level: str = _option(
        "info",
        "serve worker",
        "`info` logs each request. `debug` adds errors' messages, which may quote data.",
        choices=["debug", "info", "warning", "error"],
    )

    @property
    def sources(self) -> dict[str, str]:
        """Each source's URL by its name."""
        return {name: url for name, _, url in (entry.partition("=") for entry in self.source)}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Settings":
        """The inverse of `for_worker`."""
        return cls(**{**values, "data_dir": Path(values["data_dir"])})

    def for_worker(self) -> dict[str, Any]:
        """What a worker process needs, as JSON values. Sources' passwords are not among it."""
        values = {
            name: getattr(self, name)
            for name, spec in self.__dataclass_fields__.items()
            if "worker" in spec.metadata["commands"]
        }
        return {**values, "data_dir": str(self.data_dir)}
