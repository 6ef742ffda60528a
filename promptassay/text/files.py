"""Reading and writing users' files without changing a byte that was not asked for."""

import os
import shutil
import tempfile
from pathlib import Path

from promptassay.errors import AssayError


def read_text(path: Path) -> str:
    """The file's text, with its line ends and byte-order mark."""
    try:
        if path.is_fifo() or path.is_char_device():  # reading one might never end
            raise AssayError(f"{path.name} is not a regular file.")
        return path.read_bytes().decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise AssayError(f"{path.name} is not UTF-8 (line {line}). Save it as UTF-8.") from None
    except OSError as error:
        raise AssayError(f"Cannot read {path}: {error.strerror}.") from None


def replace_text(path: Path, old: str, new: str) -> None:
    """Swap the file's text in one step, and only if it still is `old`."""
    path = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".promptassay-") as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                file.write(new.encode())
                file.flush()
                os.fsync(file.fileno())
            shutil.copymode(path, draft)
            if read_text(path) != old:
                raise AssayError(f"{path.name} changed in the meantime, so it was left alone.")
            draft.replace(path)
    except OSError as error:
        raise AssayError(f"Cannot write {path}: {error.strerror}.") from None


def create_text(path: Path, text: str) -> None:
    """Never in place of a file that is there."""
    try:
        with path.open("xb") as file:
            file.write(text.encode())
    except OSError as error:
        raise AssayError(f"Cannot write {path}: {error.strerror}.") from None


def is_within(path: Path, folder: Path) -> bool:
    """As `is_relative_to` for absolute paths, and ten times as fast."""
    inner, outer = (os.path.join(os.path.normcase(each), "") for each in (path, folder))
    return inner.startswith(outer)


def leads_outside(path: Path, root: Path) -> bool:
    return path.is_symlink() and not path.resolve().is_relative_to(root.resolve())


def canonical(path: Path) -> Path:
    """One name for a file. A link keeps its own name, as its tests are found beside it."""
    return path.absolute().parent.resolve() / path.name
