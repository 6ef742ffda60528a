"""`promptassay check`."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from promptassay.cli import options
from promptassay.cli.finding import find_prompts
from promptassay.config import Flags
from promptassay.errors import AssayError
from promptassay.reports.file_report import FileReport
from promptassay.reports.formats import document
from promptassay.reports.ink import paint
from promptassay.reports.terminal import message_lines, report_lines
from promptassay.rules import RULES
from promptassay.text.files import replace_text
from promptassay.text.prose import count
from promptassay.worker import end_with_parent
from promptassay.workflows.check import check, safely_fixed, unknown_rules
from promptassay.workflows.versions import keep_both
from promptassay.workflows.workspace import Workspace

_WORTH_A_PROCESS, _FILES_A_BATCH = 100, 25


@click.command("check")
@click.argument("paths", nargs=-1, type=options.FILE_OR_FOLDER)
@click.option("--fix", is_flag=True, help="Apply the safe fixes.")
@click.option(
    "--explain", type=click.Choice(list(RULES)), metavar="RULE", help="Print a rule's page."
)
@options.tests
@options.report_format
@options.config
def command(
    paths: tuple[Path, ...],
    fix: bool,
    explain: str | None,
    tests: Path | None,
    output: str,
    config: Path | None,
) -> None:
    """Find defects in prompts and their tests. No model is called.

    PATHS are files or folders, and the current folder by default.
    """
    if explain:
        click.echo(RULES[explain].page)
        return
    found = find_prompts(paths or [Path.cwd().resolve()], Flags(config=config), to_check=True)
    reports = _reports(found, tests, fix)
    shown: set[tuple[Path, str]] = set()
    for report in reports:  # several prompts can share a tests file
        report.problems = [(s, p) for s, p in report.problems if (s.path, p.id) not in shown]
        shown |= {(source.path, problem.id) for source, problem in report.problems}
    if output != "text":
        click.echo(document(output, reports).encode(errors="replace"))
    else:
        lines = [line for report in reports for line in report_lines(report)]
        click.echo("\n".join([*lines, _summary(reports)]))
    for line in dict.fromkeys(line for report in reports for line in message_lines(report)):
        click.echo(line, err=True)
    raise click.exceptions.Exit(max((report.exit_status for report in reports), default=0))


def _reports(found: Mapping[Path, Workspace], tests: Path | None, fix: bool) -> list[FileReport]:
    """Fixing stays in one process, as a fix to a partial changes what its users read."""
    report = partial(_report, tests=tests, fix=fix)
    processes = min(os.cpu_count() or 1, len(found) // _WORTH_A_PROCESS)
    if fix or processes < 2:
        return list(map(report, found, found.values()))
    from concurrent.futures import ProcessPoolExecutor

    # Without what they have read so far, which would be sent along with each batch.
    bare = {id(workspace): replace(workspace) for workspace in found.values()}
    workspaces = (bare[id(workspace)] for workspace in found.values())
    with ProcessPoolExecutor(processes, initializer=end_with_parent) as pool:
        return list(pool.map(report, found, workspaces, chunksize=_FILES_A_BATCH))


def _report(path: Path, workspace: Workspace, tests: Path | None, fix: bool) -> FileReport:
    report = FileReport(path, notices=[*workspace.config.notices, *unknown_rules(workspace)])
    try:
        while True:
            subject = workspace.subject(path, tests)
            report.format, report.problems = subject.prompt.format, check(workspace, subject)
            own = [problem for source, problem in report.problems if fix and source.path == path]
            text, taken = safely_fixed(subject.prompt.text, own)
            if text == subject.prompt.text:
                return report
            report.notices += keep_both(subject.source, text, "check --fix")
            replace_text(path, subject.prompt.text, text)
            workspace, report.fixed = Workspace(workspace.config), report.fixed + taken
    except AssayError as error:
        report.error = str(error)
        return report


def _summary(reports: list[FileReport]) -> str:
    problems = [problem for report in reports for _, problem in report.problems]
    levels = Counter(problem.severity for problem in problems)
    notes = levels["info"] + levels["hint"]
    found = [
        count(n, what)
        for n, what in ((levels["error"], "error"), (levels["warning"], "warning"), (notes, "note"))
        if n
    ]
    text = f"Checked {count(len(reports), 'prompt')}: {', '.join(found) or 'nothing found'}."
    if fixed := sum(report.fixed for report in reports):
        text += f" Fixed {fixed}."
    if fixable := sum(bool(problem.fix and problem.fix.safe) for problem in problems):
        text += f" --fix mends {fixable}."
    return paint(text, bold=True)
