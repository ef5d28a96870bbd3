"""How kernels are compiled and where the machine code is kept."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba as _numba
import numpy as np
from llvmlite import ir
from numba.core.types import unliteral
from platformdirs import user_cache_dir

numba: Any = _numba  # its type stubs leave out the settings and options used here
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
        if numba.config.DISABLE_JIT:
            return function
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
        try:
            # Without Numba's runtime a kernel cannot allocate, and so counts no references:
            # threads that share an array would otherwise fight over its counter at every call.
            compiled = numba.njit(
                _nrt=False, error_model="numpy", no_cfunc_wrapper=True, **options
            )(function)
        finally:
            numba.config.CACHE_DIR = usual
        # Numba would compile the callee anew for each constant that a caller passes.
        resolve = compiled.get_call_template
        compiled.get_call_template = lambda args, kws: resolve(tuple(map(unliteral, args)), kws)
        return cast(Function, compiled)

    return decorate


kernel = _compiler(cache=True, nogil=True)
# These are called from kernels only, which saves compiling an entry from Python.
helper = _compiler(no_cpython_wrapper=True)
inlined = _compiler(no_cpython_wrapper=True, forceinline=True)
# Numba optimises a function again with each caller, so a large one is best copied into its caller.
merged = _compiler(no_cpython_wrapper=True, inline="always")

# An unsigned index spares Numba's check for a negative one; hot loops use it.
u = np.uint64


def prefetch(array: Any, index: int) -> None:
    """Ask the processor for the cache line of array[index]."""


@numba.extending.intrinsic
def _prefetch_address(_: Any, address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        for_reading, keep_close, of_data = word(0), word(3), word(1)
        builder.call(
            function, [builder.inttoptr(args[0], pointer), for_reading, keep_close, of_data]
        )

    return numba.void(address), generate


@numba.extending.overload(prefetch, jit_options={"_nrt": False, "forceinline": True})
def _compile_prefetch(array: Any, index: int) -> Any:
    def run(array: Any, index: int) -> None:
        _prefetch_address(array.ctypes.data + u(index * array.itemsize))

    return run
