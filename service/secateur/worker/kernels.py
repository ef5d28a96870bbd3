"""Compiles the kernels ahead of the first job."""

import subprocess
import sys

from secateur.logs import log
from secateur.model.train import kernels_cached, warm_up


def compile_once() -> None:
    """In a process of its own, which takes the compiler's memory and threads with it."""
    if not kernels_cached():
        log("compiling the kernels; this happens once and takes about a minute")
        subprocess.run([sys.executable, "-P", "-m", __name__], check=True)


if __name__ == "__main__":
    warm_up()
