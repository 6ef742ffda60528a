from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from promptassay.prompt.formats import FORMATS
from promptassay.prompt.yaml_nodes import Node
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import key_of, respell
from promptassay.rules.support.spelling import are_siblings, bare, closest

_PARAMETERS = "temperature top_p top_k max_tokens max_completion_tokens stop seed response_format"
_FIELD = "name kind type description default example sample required"
_INVOCATION = "disable-model-invocation user-invocable user-invokable"
# Keys that a format has besides its `KEYS`, by their parent. `*` is any entry of a mapping.
_FURTHER = {
    "copilot": {"": f"mode agents target excludeAgent {_INVOCATION}"},
    "skill": {"": f"mode version when_to_use disallowed-tools {_INVOCATION}"},
    "claude-command": {"": f"name mode arguments disallowed-tools {_INVOCATION}"},
    "agents": {"": "mode disallowedTools permissionMode paths"},
    "github-models": {"messages": "role content"},
    "prompty": {
        "": "author",
        "model": "api apiType",
        "model.configuration": "type azure_deployment azure_endpoint api_version",
        "model.options": "topK stopSequences frequencyPenalty presencePenalty",
        "model.parameters": f"{_PARAMETERS} frequency_penalty presence_penalty tools",
        "inputs": _FIELD,
        "inputs.*": _FIELD,
        "outputs": _FIELD,
    },
    "promptfoo": {
        "": "targets",
        "providers": "id label config",
        "providers.config": _PARAMETERS,
    },
}
_ANY_HEADER = ("plain", "jinja", "python-format")
# Providers differ in how they spell these, and `format-limit` reports GitHub's.
_ANY_CASE = ("config", "providers.config", "modelParameters")


@rule("misspelt-key", "warning")
def misspelt_key(context: Context) -> Iterator[Hit]:
    """A key in the header is almost one that the format knows.

    Tools skip keys that they do not know, so the setting silently does nothing. Keys that resemble
    no known one are left alone.

    Flagged, in `python.instructions.md`:

        ---
        aplyTo: "**/*.py"
        ---
        Use type hints.

    Accepted:

        ---
        applyTo: "**/*.py"
        owner: platform
        ---
        Use type hints.

    The fix changes it to the known key.
    """
    prompt = context.prompt
    known = _keys(prompt.format)
    for parent, entries in _mappings(prompt.header.keys, "", known):
        for key, node in entries.items():
            if key in known[parent] or not (close := closest(key, known[parent])):
                continue
            if close in entries or (parent in _ANY_CASE and bare(key) == bare(close)):
                continue
            if prompt.format in _ANY_HEADER and (key == "mode" or are_siblings(key, close)):
                continue  # the front matter of a plain text may be its application's own
            span = key_of(prompt.text, node)
            yield Hit(span, f"`{key}` is ignored. Did you mean `{close}`?", respell(span, close))


@cache
def _keys(format: str) -> dict[str, list[str]]:
    keys = defaultdict(list)
    for path in FORMATS[format].KEYS:
        parent, _, key = path.rpartition(".")
        keys[parent].append(key)
    for parent, further in _FURTHER.get(format, {}).items():
        keys[parent] += further.split()
    return dict(keys)


def _mappings(
    node: Node, path: str, known: dict[str, list[str]]
) -> Iterator[tuple[str, dict[str, Node]]]:
    """Each mapping whose keys are known, with its path. A list's entries have the list's path."""
    if path not in known:
        return
    if isinstance(node.value, list):
        mappings = [entry.value for entry in node.value if isinstance(entry.value, dict)]
    elif not isinstance(node.value, dict) or path == "outputs":
        return
    elif f"{path}.*" in known:
        for entry in node.value.values():
            yield from _mappings(entry, f"{path}.*", known)
        return
    else:
        mappings = [node.value]
    for entries in mappings:
        yield path, entries
        for key, child in entries.items():
            if key:
                yield from _mappings(child, f"{path}.{key}".lstrip("."), known)
