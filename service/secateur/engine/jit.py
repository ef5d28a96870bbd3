"""How kernels are compiled and where the machine code is kept."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path:
    # Numba stamps a kernel with its own file alone, so it would miss a change to a callee in
    # another one. A folder named after all the kernels' sources cannot go stale.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    digest = hashlib.sha256(b"".join(text for text in sources if b"engine.jit import" in text))
    base = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("secateur")
    return Path(base) / f"kernels-{numba.__version__}-{digest.hexdigest()[:16]}"


CACHE_FOLDER = _cache_folder()


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
        try:
            jit = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)
            return cast(Function, jit(function))
        finally:
            numba.config.CACHE_DIR = usual

    return decorate


# Without Numba's runtime (`_nrt`) a kernel cannot allocate, and so counts no references: threads
# that share an array would otherwise fight over its counter at every call.
kernel = _compiler(cache=True, nogil=True, _nrt=False)
# Called from other kernels only, which saves compiling an entry from Python.
helper = _compiler(_nrt=False, no_cpython_wrapper=True)
inlined = _compiler(_nrt=False, no_cpython_wrapper=True, forceinline=True)
