"""Compiles the kernels ahead of the first job."""

import gc
import logging
import subprocess
import sys

from secateur.logs import log
from secateur.model.warm_up import kernels_cached, warm_up


def announce_compiling() -> bool:
    """Whether the kernels have yet to be compiled. If so, the log says why nothing happens."""
    if is_needed := not kernels_cached():
        log("compiling the kernels; this happens once and takes up to a minute", logging.WARNING)
    return is_needed


def compile_once() -> None:
    """In a process of its own, which takes the compiler's memory and threads with it."""
    if announce_compiling():
        subprocess.run([sys.executable, "-P", "-m", __name__], check=True)


if __name__ == "__main__":
    gc.disable()  # the compiler's many objects live as long as this process
    warm_up()
