"""`--format sarif`: SARIF 2.1.0, for code scanning."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from promptassay import __version__
from promptassay.reports.as_json import dumps
from promptassay.reports.file_report import NOT_SCORED, FileReport
from promptassay.reports.marks import Mark, Place, facts, marks
from promptassay.rules import RULES


def render(reports: Sequence[FileReport]) -> str:
    results = [_result(report, mark) for report in reports for mark in marks(report)]
    codes = sorted({result["ruleId"] for result in results})
    errors = [
        _text(report, f"{report.path.name}: {e}") for report in reports for e in report.obstacles
    ]
    run = {
        "tool": {
            "driver": {"name": "promptassay", "version": __version__, "rules": [*map(_rule, codes)]}
        },
        "columnKind": "utf16CodeUnits",
        "invocations": [
            {
                "executionSuccessful": all(r.exit_status != NOT_SCORED for r in reports),
                "toolExecutionNotifications": [{"level": "error", "message": e} for e in errors],
            }
        ],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return dumps({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _rule(code: str) -> dict[str, Any]:
    return {"id": code} | ({"help": {"text": RULES[code].page}} if code in RULES else {})


def _result(report: FileReport, mark: Mark) -> dict[str, Any]:
    related = [
        {"id": number, **_location(place), "message": _text(report, facts(case))}
        for number, (case, place) in enumerate(mark.cases, 1)
    ]
    return {
        "ruleId": mark.code,
        "level": mark.severity if mark.severity in ("error", "warning") else "note",
        "message": _text(report, mark.in_full),
        "locations": [_location(mark.place)],
        "relatedLocations": related,
        "partialFingerprints": {"promptassay/v1": mark.id} if mark.id else {},
    }


def _location(place: Place) -> dict[str, Any]:
    start, end = place.range.start, place.range.end
    region = {"startLine": start.line, "startColumn": start.character}
    region |= {"endLine": end.line, "endColumn": end.character}
    path = Path(place.path)
    uri = path.as_uri() if path.is_absolute() else quote(place.path, errors="surrogateescape")
    counted = {name: index + 1 for name, index in region.items()}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": counted}}


def _text(report: FileReport, text: str) -> dict[str, str]:
    """In a SARIF message, brackets make links and braces placeholders."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", report.masked(text))
    return {"text": re.sub(r"\{\d+\}", r"{\g<0>}", escaped)}
