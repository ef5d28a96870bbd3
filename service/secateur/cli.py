"""The `secateur` command.

The server and the models take a second to import, so only the commands that use them do.
"""

import dataclasses
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
from platformdirs import user_cache_path

from secateur import __version__, logs
from secateur.errors import Problem
from secateur.operations import keys as keyring
from secateur.settings import Settings
from secateur.store.directory import Store
from secateur.worker.loop import work

Command = Callable[..., None]


def _check_sources(_: click.Context, __: click.Parameter, entries: tuple[str, ...]) -> Any:
    for entry in entries:
        name, _equals, url = entry.partition("=")
        if not (url and name.replace("-", "_").isidentifier()):
            raise click.BadParameter("Write it as NAME=URL.")  # unquoted: it may hold a password
    return entries


def _check_dask(_: click.Context, __: click.Parameter, address: str | None) -> str | None:
    """Otherwise the first large job would be the one to find out."""
    if address and not find_spec("distributed"):
        raise click.BadParameter("It needs Dask: pip install 'secateur[dask]'.")
    return address


def _kind(field: dataclasses.Field[Any]) -> dict[str, Any]:
    """Click's arguments for a setting's type."""
    bounds = field.metadata.get("least"), field.metadata.get("most")
    kinds: dict[Any, dict[str, Any]] = {
        bool: {"is_flag": True},
        int: {"type": click.IntRange(*bounds), "metavar": "N"},
        float: {"type": click.FloatRange(*bounds), "metavar": "N"},
        float | None: {"type": click.FloatRange(*bounds), "metavar": "N"},
        Path: {"type": click.Path(file_okay=False, path_type=Path)},
        Path | None: {"type": click.Path(exists=True, dir_okay=False, path_type=Path)},
        tuple[str, ...]: {"multiple": True, "metavar": "NAME=URL", "callback": _check_sources},
    }
    if "choices" in field.metadata:
        return {"type": click.Choice(field.metadata["choices"])}
    if field.name == "dask":
        return {"metavar": "ADDRESS", "callback": _check_dask}
    return kinds.get(field.type, {})


def _settings_of(command: str) -> Callable[[Command], Command]:
    """Give a command an option for each of its settings."""

    def decorate(function: Command) -> Command:
        for field in reversed(dataclasses.fields(Settings)):
            if command in field.metadata["commands"]:
                function = click.option(
                    f"--{field.name.replace('_', '-')}",
                    default=field.default,
                    envvar=f"SECATEUR_{field.name.upper()}",
                    help=field.metadata["help"],
                    show_default=True,
                    **_kind(field),
                )(function)
        return function

    return decorate


def _find_room_for_kernels(data_dir: Path) -> None:
    """Importing a kernel fails without a writable cache, and a service's user may have no home."""
    usual = user_cache_path("secateur")
    with suppress(OSError):
        usual.mkdir(parents=True, exist_ok=True)
    if "NUMBA_CACHE_DIR" not in os.environ and not os.access(usual, os.W_OK):
        Store(data_dir).close()  # makes the directory, or refuses it untouched
        os.environ["NUMBA_CACHE_DIR"] = str(data_dir.absolute() / "run")


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (Problem, OSError, sqlite3.Error) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"max_content_width": 100})
@click.version_option(__version__)
def main() -> None:
    """Grow, prune and serve decision trees.

    Each option is also a variable: --data-dir is SECATEUR_DATA_DIR.
    """


@main.command()
@_settings_of("serve")
def serve(**options: Any) -> None:
    """Serve the API and the pages, and train."""
    _find_room_for_kernels(options["data_dir"])
    from secateur.server import serve as server

    logs.configure(options["log_level"])
    server.serve(Settings(**options))


@main.command()
@_settings_of("worker")
def worker(**options: Any) -> None:
    """Train queued models, beside `serve --train-workers 0` on the same host."""
    _find_room_for_kernels(options["data_dir"])
    logs.configure(options["log_level"])
    work(Settings(**options))


@main.command()
@click.argument("directory", type=click.Path(path_type=Path))
@_settings_of("backup")
def backup(directory: Path, data_dir: Path) -> None:
    """Copy a live service's data to DIRECTORY, which can be served as it is."""
    with closing(Store(data_dir, create=False)) as store:
        _find_room_for_kernels(data_dir)
        from secateur.operations.backup import back_up

        counts = back_up(store, directory)
    click.echo(
        f"Checked {counts['datasets']} datasets and {counts['models']} models in {directory}"
    )


@main.group()
def keys() -> None:
    """Create, list and revoke keys. A running service follows at once."""


@keys.command()
@click.option(
    "--role",
    type=click.Choice([keyring.ADMIN, keyring.PREDICT]),
    required=True,
    envvar="SECATEUR_ROLE",
    help="A predict key can only predict and read metrics.",
)
@click.option("--name", envvar="SECATEUR_NAME", help="Who or what it is for.")
@_settings_of("keys")
def create(role: str, name: str | None, data_dir: Path) -> None:
    """Print a new key. Only its digest is kept, so it cannot be shown again."""
    with closing(Store(data_dir)) as store:
        key_id, key = keyring.create_key(store, role, name)
    click.echo(f"Made the {role} key {key_id} for {store.data_dir}", err=True)
    click.echo(key)


@keys.command("list")
@_settings_of("keys")
def list_(data_dir: Path) -> None:
    """Print each key's id, role, time of making, state and name."""
    with closing(Store(data_dir, create=False)) as store:
        for key in keyring.list_keys(store):
            state = "revoked" if key["revoked"] else "active"
            click.echo(
                "\t".join([key["id"], key["role"], key["created"], state, key["name"] or ""])
            )


@keys.command()
@click.argument("key")
@_settings_of("keys")
def revoke(key: str, data_dir: Path) -> None:
    """Revoke KEY, which is a key's id or the key itself."""
    with closing(Store(data_dir, create=False)) as store:
        keyring.revoke_key(store, key)
    click.echo("Revoked.", err=True)
