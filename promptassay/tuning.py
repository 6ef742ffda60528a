"""Settings of the interpreter, for each process of ours."""

import atexit
import gc
import os


def tune_process() -> None:
    """To be called before anything large is imported."""
    # At the default of 700, the collector takes a fifth of a start, and finds next to nothing.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # nor need it go through everything once more at the end
    # Otherwise pydantic reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
