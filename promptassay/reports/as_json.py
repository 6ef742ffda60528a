"""`--format json`: a list with one object for each file."""

import json
import re
from collections.abc import Sequence
from typing import Any

from promptassay.protocol.base import Range
from promptassay.reports.file_report import FileReport, shown_path
from promptassay.reports.marks import lines_of


def dumps(data: object) -> str:
    """`##[` is escaped, as a CI runner would obey it even inside a string."""
    return re.sub(r"#(?=#\w*\[)", r"\\u0023", json.dumps(data, indent=2))


def render(reports: Sequence[FileReport]) -> str:
    return dumps([{k: v for k, v in _entry(report).items() if v} for report in reports])


def _entry(report: FileReport) -> dict[str, Any]:
    findings = [
        {
            **problem.model_dump(include={"id", "code", "severity", "message"}),
            "range": Range.of(lines_of(source.text), problem.span).wire(),
            **({"path": shown_path(source.path)} if source.path != report.path else {}),
            **({"fix": problem.fix.model_dump(include={"title", "safe"})} if problem.fix else {}),
        }
        for source, problem in report.problems
    ]
    entry: dict[str, Any] = {
        "path": shown_path(report.path),
        "format": report.format,
        "findings": findings,
        "fixed": report.fixed,
    }
    if assessment := report.evaluated:
        lines = lines_of(assessment.prompt.text)
        findings += [
            {
                **f.model_dump(include={"id", "code", "severity", "message"}),
                "range": Range.of(lines, f.span).wire(),
            }
            for f in assessment.findings
        ]
        entry["evaluation"] = assessment.evaluation(lines).wire()
        entry["cases"] = [case.wire() for case in assessment.cases]
        entry["verdict"] = assessment.standing and assessment.standing.verdict.wire()
    entry |= {"preview": report.preview and report.preview.wire(), "weakenedTests": report.weakened}
    if rewrite := report.rewrite:
        entry |= {"summary": rewrite.summary, "version": rewrite.version, "written": report.written}
        if draft := rewrite.draft:
            entry["verdict"] = draft.verdict and draft.verdict.wire()
            entry["rewritten"] = draft.acceptable and draft.text
    if result := report.optimized:
        state = result.state
        entry |= {
            "summary": result.summary,
            "optimization": state.wire(),
            "written": report.written,
        }
        entry |= {"verdict": state.verdict and state.verdict.wire(), "rewritten": result.text}
        entry["version"] = state.accepted and state.accepted.version
    if blame := report.blame:
        entry |= {"summary": blame.summary, "written": report.written}
        entry["blame"] = [each.on(lines_of(blame.prompt.text)) for each in blame.instructions]
    if drafted := report.drafted:
        entry |= {"tests": {"path": shown_path(drafted.path), "text": drafted.text}}
        entry["written"] = report.written
    if estimate := report.estimate:
        cost = round(estimate.cost, 6) if estimate.priced else None
        entry["estimate"] = {"calls": estimate.calls + estimate.local_calls, "cost": cost}
    notices = [*report.notices, *(assessment.fix_errors if assessment else [])]
    return entry | {
        "usage": report.usage and report.usage.wire(),
        "errors": report.errors,
        "notices": notices,
    }
