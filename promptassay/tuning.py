"""Settings of the interpreter, for each process of ours."""

import atexit
import gc
import os
import sys


def tune_process() -> None:
    """To be called before anything large is imported."""
    # At the default of 700, the collector takes a fifth of a start, and finds next to nothing.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # nor need it go through everything once more at the end
    # Otherwise pydantic reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def tune_for_latency() -> None:
    """To be called once the server is built. A request must not wait for other work."""
    gc.freeze()
    gc.set_threshold(5_000, 4, 10)  # each pause is short, and a full collection rare
    sys.setswitchinterval(0.0005)  # the loop gets its turn from a busy thread
