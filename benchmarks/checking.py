"""Times `promptassay check` on a thousand real files, and agnix on those of them that it reads.

Usage: python -m benchmarks.checking

The corpus has 155 prompts, so its repositories are copied seven times. In each copy another space
of every sentence is doubled, so that nothing remembered from one copy fits another. agnix is
fetched into .tools/, and runs in a network namespace, which needs Linux.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.documents import require_corpus
from benchmarks.rig import heading, measure, row, scratch
from tests.support.corpus import stage
from tests.support.tools import COMMAND

COPIES, RUNS, TARGET = 7, 3, 5
AGENT_FORMATS = ("agents", "skill", "claude-command", "copilot", "cursor")
AGNIX_VERSION = "0.59.3"
_SENTENCE = re.compile(rb"[^.!?\r\n]+")
_GAP = re.compile(rb"(?<=[a-z,]) (?=[a-z])")


def varied(content: bytes, copy: int) -> bytes:
    """A sentence of few words gets more spaces in the same gap."""

    def widened(sentence: re.Match[bytes]) -> bytes:
        if not (gaps := [gap.start() for gap in _GAP.finditer(sentence[0])]):
            return sentence[0]
        more, index = divmod(copy, len(gaps))
        return sentence[0][: gaps[index]] + b" " * (more + 1) + sentence[0][gaps[index] :]

    return _SENTENCE.sub(widened, content)


def lay_out(folder: Path, formats: tuple[str, ...] | None = None) -> Path:
    for copy in range(COPIES):
        staged = [s for kind in formats or [""] for s in stage(folder / str(copy), kind).values()]
        for path in {file.path for file in staged}:
            path.write_bytes(varied(path.read_bytes(), copy))
    return folder


def agnix() -> list[object]:
    folder = Path(__file__).resolve().parents[1] / ".tools" / f"agnix-{AGNIX_VERSION}"
    if not folder.is_dir():
        install = ["pip", "install", "--quiet", "--target", folder, f"agnix=={AGNIX_VERSION}"]
        subprocess.run(
            [sys.executable, "-m", "uv", *install, "--python", sys.executable], check=True
        )
    return ["unshare", "--map-root-user", "--net", folder / "bin/agnix"]


def timed(command: list[object], folder: Path) -> tuple[int, float]:
    """How many files it says that it checked, and the milliseconds for each in the best run."""
    printed = subprocess.run([*command, "--format", "json"], cwd=folder, capture_output=True).stdout
    report = json.loads(printed)
    files = len(report) if isinstance(report, list) else report["files_checked"]
    return files, 1000 * min(
        measure(command, folder, (0, 1, 2)).seconds for _ in range(RUNS)
    ) / files


def main() -> None:
    require_corpus()
    with scratch("http://127.0.0.1:9") as root:
        heading("Files", "Tool", "Checked", "Each, whole command", f"Ratio to {TARGET} ms")
        every, agents = lay_out(root / "all"), lay_out(root / "agents", AGENT_FORMATS)
        runs = [("All formats", "promptassay", [COMMAND, "check"], every)]
        runs += [("Agent files", "promptassay", [COMMAND, "check"], agents)]
        if shutil.which("unshare"):
            runs += [("Agent files", f"agnix {AGNIX_VERSION}", [*agnix(), "."], agents)]
        for title, tool, command, folder in runs:
            files, each = timed(command, folder)
            row(title, tool, f"{files:,}", f"{each:.1f} ms", f"{each / TARGET:.2f}x")


if __name__ == "__main__":
    main()
