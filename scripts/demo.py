"""`make demo`: evaluate a flawed example on the local model, rewrite a copy, and evaluate that."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMMAND = Path(sys.executable).with_name("promptassay")
EXAMPLES = {"triage": "triage.prompt", "booking": "booking.md"}


def main(example: str) -> int:
    if example not in EXAMPLES:
        sys.exit(f"EXAMPLE must be one of {', '.join(EXAMPLES)}.")
    folder, prompt, started = ROOT / "build/demo" / example, EXAMPLES[example], time.monotonic()
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(ROOT / "examples" / example, folder)
    # A store of its own: each demo starts without cached replies, and leaves your history alone.
    environment = {k: v for k, v in os.environ.items() if k != "PROMPTASSAY_BASE_URL"}
    environment["PROMPTASSAY_HOME"] = str(folder / ".store")

    for step in (
        ["eval", prompt],
        ["rewrite", prompt, "--write"],
        ["eval", prompt, "--no-fixes"],
        ["history", prompt],
    ):
        print(f"\n$ promptassay {' '.join(step)}", flush=True)
        status = subprocess.run([COMMAND, *step], cwd=folder, env=environment).returncode
        if status > 1:  # 1 only says that a case failed
            return status
    print(
        f"\nDone in {time.monotonic() - started:.0f} s. The copy is in {folder.relative_to(ROOT)}."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
