"""The formats that are printed as one document, by their names on the command line."""

from collections.abc import Sequence
from importlib import import_module

from promptassay.reports.file_report import FileReport

_MODULES = {"json": "as_json", "html": "page"}


def document(name: str, reports: Sequence[FileReport]) -> str:
    """Only the format that is asked for is imported."""
    text: str = import_module(f"promptassay.reports.{_MODULES.get(name, name)}").render(reports)
    return text
