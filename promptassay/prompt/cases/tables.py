"""Tests as rows, in CSV or JSON Lines. Each row becomes the test that YAML would spell out."""

import csv
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, islice
from typing import Any

from promptassay.prompt.cases.assertions import from_cell
from promptassay.prompt.yaml_nodes import Node, Unreadable
from promptassay.text.lines import BOM, plain, split_lines
from promptassay.text.prose import count, trimmed
from promptassay.text.spans import Span

_DELIMITERS = ",;\t|"

csv.field_size_limit(1 << 24)


def csv_tests(text: str, wanted: set[str]) -> Iterator[Node]:
    """`wanted` are the prompt's variables, which tell the header from a title above it."""
    names = {"expected", "__expected", "__expected1", *(name.casefold() for name in wanted)}
    delimiter, skipped = _find_header(text, names)
    rows = islice(_rows(text, delimiter), skipped, None)
    cells, span = next(rows, ([], Span(0, 0)))
    header = [cell.strip() for cell in cells]
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise Unreadable(f"Two columns are named `{twice}`.", span)
    for cells, span in rows:
        if [cell.strip() for cell in cells] == header:  # repeated where two tables were joined
            continue
        if delimiter == "|" and not "".join(cells).strip(" -:"):  # under a Markdown table's header
            continue
        columns = len(header) - next(i for i, name in enumerate(reversed(header)) if name)
        if len(cells) < columns or any(cell.strip() for cell in cells[columns:]):
            advice = f"Put a value that holds {delimiter!r} in double quotes."
            advice = (
                advice if len(cells) >= columns else "Give each column a cell, even an empty one."
            )
            raise Unreadable(
                f"This row has {count(len(cells), 'cell')} and the header {columns}. " + advice,
                span,
            )
        row = {name: _cell(cell) for name, cell in zip(header, cells, strict=False) if name}
        yield _test(row, span)


def _cell(cell: str) -> str:
    """Spaces around a value are padding. In a value of several lines they are its indentation."""
    text = plain(cell)
    return text.strip("\n").rstrip() if "\n" in text.strip() else text.strip()


def _test(row: dict[str, Any], span: Span) -> Node:
    """Columns are variables, but for `expected` and promptfoo's, which begin with `__`."""
    test: dict[str, Any] = {"vars": {}, "assert": [], "options": {}}
    for name, cell in row.items():
        special = name.casefold().removeprefix("__")
        if name in ("turns", "assert") and isinstance(cell, list):
            test[name] = cell
        elif not name.startswith("__"):
            test["vars"][special if special == "expected" else name] = cell
        elif not cell or not isinstance(cell, str):
            continue
        elif special.startswith("expected"):
            test["assert"].append(from_cell(cell, span))
        elif special in ("prefix", "suffix"):
            test["options"][special] = cell
        elif special in ("description", "threshold", "provideroutput"):
            test[special.replace("output", "Output")] = cell
    return Node.of(test, span)


def _find_header(text: str, names: set[str]) -> tuple[str, int]:
    """The delimiter under which an early row holds the most known names, and that row's index."""
    best = (0, ",", 0)
    for delimiter in _DELIMITERS:
        try:
            for index, (cells, _) in enumerate(islice(_rows(text, delimiter), 10)):
                known = len(names & {cell.strip().casefold() for cell in cells})
                best = max(best, (known, delimiter, index), key=lambda found: found[0])
        except Unreadable:
            continue  # not this delimiter
    return best[1:]


def _rows(text: str, delimiter: str) -> Iterator[tuple[list[str], Span]]:
    start = int(text.startswith(BOM))
    lines = split_lines(text[start:])
    offsets = list(accumulate(map(len, lines), initial=start))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    first = 0
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield cells, trimmed(text, Span(offsets[first], offsets[reader.line_num]))
            first = reader.line_num
    except csv.Error as error:
        span = trimmed(text, Span(offsets[first], offsets[first + 1]))
        raise Unreadable(f"A quote in this row is not closed properly: {error}.", span) from None


def jsonl_tests(text: str) -> Iterator[Node]:
    if listed := re.match(rf"[\s{BOM}]*(\[)\s*\{{", text):
        advice = "Name the file `.json`, or give each object a line of its own."
        raise Unreadable(f"This is a JSON list, not JSON Lines. {advice}", Span(*listed.span(1)))
    for line in re.finditer(rf"[^\s{BOM}][^\r\n]*", text):
        span = trimmed(text, Span(*line.span()))
        try:
            as_written = partial(Node, span=span, unquoted=True)
            row = json.loads(line[0], parse_float=as_written)
            if "\\u" in line[0]:
                json.dumps(json.loads(line[0]), ensure_ascii=False).encode()
            if not isinstance(row, dict):
                raise Unreadable("Each line must be one JSON object.", span)
            row = {name: "" if value is None else value for name, value in row.items()}
            yield Node.of(row, span) if isinstance(row.get("vars"), dict) else _test(row, span)
        except UnicodeEncodeError:
            raise Unreadable("A `\\u` escape in this line is half of a character.", span) from None
        except (ValueError, RecursionError) as error:
            why = getattr(error, "msg", error)
            raise Unreadable(f"This line is not one whole JSON object: {why}.", span) from None
