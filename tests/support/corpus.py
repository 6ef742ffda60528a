"""The shared folder's real prompt files, laid out as they are in their repositories."""

import csv
import shutil
from pathlib import Path
from typing import NamedTuple

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"


class Staged(NamedTuple):
    path: Path
    root: Path
    format: str


def stage(folder, only=""):
    """By their names in the corpus. Each repository whose name begins with `only` is a workspace."""
    staged = {}
    with (CORPUS / "SOURCES.tsv").open(newline="") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            kind, repository, *_ = row["file"].split("/")
            if kind in ("dotprompt-spec", "LICENSES") or not row["file"].startswith(only):
                continue
            root, name = folder / kind / repository, row["path"]
            if kind == "github-models" and not name.endswith(".prompt.yml"):
                name = name.removesuffix(".yml") + ".prompt.yml"
            elif kind == "claude-command" and "/commands/" not in name:
                name = f".claude/commands/{name.removeprefix('commands/')}"
            (root / ".git").mkdir(parents=True, exist_ok=True)
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(CORPUS / row["file"], root / name)
            staged[row["file"]] = Staged(root / name, root, row["format"])
    return staged
