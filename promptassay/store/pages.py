"""Files that are made to be looked at once: previews and reports. Only the latest are kept."""

from contextlib import suppress
from pathlib import Path

from promptassay.config import store_folder
from promptassay.errors import AssayError
from promptassay.protocol.assessment import digest

_FILES_KEPT = 20


def keep_page(kind: str, name: str, suffix: str, text: str) -> Path:
    """The file is named after its text, so that nothing shows an older one in its place."""
    data, folder = text.encode(errors="replace"), store_folder() / kind
    file = folder / f"{name[:60]}-{digest(data)[:8]}{suffix}"
    try:
        for each in (folder.parent, folder):
            each.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not (file.is_file() and file.read_bytes() == data):
            file.write_bytes(data)
    except OSError as error:
        raise AssayError(f"Cannot write {file}: {error.strerror}.") from None
    with suppress(OSError):  # another server may be clearing up too
        others = sorted(set(folder.glob(f"*{suffix}")) - {file}, key=lambda f: f.stat().st_mtime)
        for old in others[: 1 - _FILES_KEPT]:
            old.unlink()
    return file
