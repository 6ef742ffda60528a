"""Where a local model's file is, and how it gets there."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from promptassay.config import models_folder
from promptassay.errors import AssayError
from promptassay.worker import report

DEFAULT = "ibm-granite/granite-3.3-2b-instruct"
_REVISIONS = {DEFAULT: "707f574c62054322f6b5b04b6d075f0a8f05e0f0"}
_DEFAULT_SIZE = "a 5.1 GB download, kept as 1.5 GB"
_PREFERRED_QUANTS = ("q4_k_m", "q4_0", "q8_0", "")


@dataclass(frozen=True)
class Weights:
    file: Path
    repository: str | None
    """On Hugging Face. None for a file of the user's own."""

    @staticmethod
    def named(name: str) -> "Weights":
        """For `local`, `local:<repository>` or `local:<path>.gguf`."""
        source = name.removeprefix("local").removeprefix(":") or DEFAULT
        if source.lower().endswith(".gguf"):
            file = Path(source).expanduser().resolve()
            if not file.is_file():
                raise AssayError(f"There is no model file at {file}.")
            return Weights(file, None)
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
            raise AssayError(f"`{name}`: after `local:`, name a .gguf file or an OWNER/REPOSITORY.")
        return Weights(models_folder() / f"{source.replace('/', '--')}.gguf", source)

    @property
    def identity(self) -> str:
        if self.repository:
            return f"{self.repository}@{_REVISIONS.get(self.repository, 'main')}"
        status = self.file.stat()
        return f"{self.file} {status.st_size} {status.st_mtime_ns}"

    @property
    def is_small(self) -> bool:
        """Below about six billion parameters, at four bits each."""
        return (
            self.file.stat().st_size < 3.5e9 if self.file.exists() else self.repository == DEFAULT
        )

    @property
    def download(self) -> str:
        size = f" ({_DEFAULT_SIZE})" if self.repository == DEFAULT else ""
        return f"{self.repository} from huggingface.co{size}"


def fetch(weights: Weights) -> None:
    """Download and convert. The file appears only when it is whole. Runs in the worker."""
    from filelock import FileLock

    weights.file.parent.mkdir(parents=True, exist_ok=True)
    report("Waiting for another process to download the model")
    with FileLock(weights.file.with_suffix(".lock")):
        if weights.file.exists():
            return
        staging = weights.file.with_suffix(".download")
        try:
            with (ready := _prepare(str(weights.repository), staging)).open("rb+") as file:
                os.fsync(file.fileno())
            ready.replace(weights.file)
        except AssayError:
            raise
        except Exception as error:  # the hub client passes on those of its HTTP library
            why = str(error).strip().split("\n")[0]
            raise AssayError(f"Cannot get {weights.download}: {why}") from None
        shutil.rmtree(staging)


def _prepare(repository: str, staging: Path) -> Path:
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_VERBOSITY="error")
    import json

    from huggingface_hub import hf_hub_download, list_repo_files
    from tqdm import tqdm

    from promptassay.models.local.convert import convert, family

    revision = _REVISIONS.get(repository)

    class Reporter(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **{**options, "disable": False, "mininterval": 0.3})

        def display(self, *_: Any, **__: Any) -> None:
            if self.total and self.total > 5e7:
                report(f"Downloading {repository} ({self.total / 1e9:.1f} GB)", self.n / self.total)

        def close(self) -> None:
            self.disable = True

    def download(name: str) -> Path:
        return Path(
            hf_hub_download(
                repository, name, revision=revision, local_dir=staging, tqdm_class=Reporter
            )
        )

    report(f"Downloading {repository}")
    names = list_repo_files(repository, revision=revision)
    ready = [n for n in names if n.endswith(".gguf") and "mmproj" not in n and "-of-0" not in n]
    if ready:
        return download(next(n for quant in _PREFERRED_QUANTS for n in ready if quant in n.lower()))
    family(json.loads(download("config.json").read_bytes()))  # refuse before the large files
    for name in names:
        if "/" not in name and name.endswith((".json", ".jinja", ".safetensors")):
            download(name)
    target = staging / "converted"
    convert(staging, target, lambda done, total: report("Converting the model", done / total))
    return target
