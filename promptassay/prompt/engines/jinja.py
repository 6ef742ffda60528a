"""Rendering with Jinja's sandbox, which keeps a template from Python's objects."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from promptassay.errors import AssayError
from promptassay.prompt.files import Files
from promptassay.prompt.rendered import as_text, check_rendered_size
from promptassay.text.lines import plain

EXTENSIONS = ("jinja2.ext.loopcontrols", "jinja2.ext.do")


def render_each(
    templates: list[str],
    helpers: Collection[str],
    path: Path,
    files: Files,
    *,
    nunjucks: bool,
    in_json: bool,
    inputs: list[dict[str, Any]],
) -> list[list[str] | AssayError]:
    """For each set of inputs, the text of each template. `in_json` escapes what is printed."""
    from jinja2 import ChainableUndefined, FunctionLoader, TemplateError
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    class Environment(ImmutableSandboxedEnvironment):
        def getattr(self, obj: Any, attribute: str) -> Any:
            if nunjucks and attribute == "length" and isinstance(obj, str | list):
                return len(obj)
            if nunjucks and isinstance(obj, dict) and attribute in obj:
                return obj[attribute]
            return super().getattr(obj, attribute)

    def load(name: str) -> str | None:
        file = files.nearest(name, path)
        return plain(files.read(file) or "") if file else None

    def printed(value: Any) -> Any:
        if nunjucks and isinstance(value, bool | dict | list):
            value = ",".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
        if in_json and isinstance(value, str):
            return json.dumps(value)[1:-1]
        return "" if value is None else value

    environment = Environment(
        loader=FunctionLoader(load),
        extensions=EXTENSIONS,
        undefined=ChainableUndefined,
        finalize=printed,
        keep_trailing_newline=True,
    )
    environment.filters |= {"load": json.loads, "dump": _compact}
    for name in helpers:
        environment.filters.setdefault(name, _stand_in)
        environment.tests.setdefault(name, _stand_in)
        environment.globals.setdefault(name, _stand_in)

    def text(template: Any, values: dict[str, Any]) -> str:
        pieces, size = [], 0
        for piece in template.generate(values):
            check_rendered_size(size := size + len(piece))
            pieces.append(piece)
        return "".join(pieces)

    try:
        compiled = [environment.from_string(template) for template in templates]
    except TemplateError as error:
        return [AssayError(f"The template cannot be read: {str(error).rstrip('.')}.")] * len(inputs)
    results: list[list[str] | AssayError] = []
    for values in inputs:
        try:
            results.append([text(template, values) for template in compiled])
        except MemoryError:
            raise
        except Exception as error:  # an expression can raise whatever Python can
            why = str(error).rstrip(".")
            results.append(AssayError(f"The template cannot be rendered: {why}."))
    return results


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _stand_in(value: Any = "", *_: Any, **__: Any) -> Any:
    """For a filter or a function that the application registers: its first argument."""
    return value
