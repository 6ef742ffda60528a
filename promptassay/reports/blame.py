"""Blame, for the terminal."""

from collections.abc import Iterator

from promptassay.protocol.blame import Blame
from promptassay.reports.file_report import FileReport, shown_path
from promptassay.reports.ink import diff_lines, labelled, paint
from promptassay.text.lines import LineIndex
from promptassay.text.prose import excerpt
from promptassay.text.secrets import masked
from promptassay.text.spans import apply

_EFFECTS = {"needed": "green", "harmful": "red", "mixed": "yellow"}


def blame_lines(report: FileReport, blame: Blame) -> Iterator[str]:
    text, lines = blame.prompt.text, LineIndex(blame.prompt.text)
    for entry in blame.instructions:
        number, colour = lines.position(entry.span.start)[0] + 1, _EFFECTS.get(entry.effect)
        gutter, quote = paint("    |", "blue"), excerpt(masked(entry.text), 110)
        yield f"{paint(f'{number:>3} |', 'blue')} {paint(quote)}"
        yield f"{gutter}   {paint(entry.label, colour, dim=not colour)}"
        for detail in entry.details.splitlines() if colour else ():
            yield f"{gutter}     {paint(excerpt(detail, 90), dim=True)}"
    yield ""
    if patch := blame.best_removal:
        how = ("fixed", patch.title) if report.written else ("fix", f"{patch.title}, with --fix")
        yield from [
            labelled(*how, "green"),
            *diff_lines(text, apply(text, [patch.edit]), "    "),
            "",
        ]
    yield labelled(
        shown_path(report.path), "Before that, " * report.written + blame.summary, "cyan"
    )
