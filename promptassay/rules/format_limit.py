from collections.abc import Iterator

from promptassay.prompt.model import Prompt
from promptassay.prompt.yaml_nodes import Node
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import key_of, respell, unquoted
from promptassay.rules.support.skill_limits import skill_faults
from promptassay.rules.support.spelling import bare, closest
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

_RANGES = {
    "temperature": (0, 2),
    "top_p": (0, 1),
    "presence_penalty": (-2, 2),
    "frequency_penalty": (-2, 2),
}
_GITHUB_PARAMETERS = {"maxtokens": "maxTokens", "topp": "topP", "temperature": "temperature"}
_SWITCHES = ("alwaysApply", "disable-model-invocation", "user-invocable")
_MEANT = {
    "yes": "true",
    "on": "true",
    "always": "true",
    "1": "true",
    "no": "false",
    "off": "false",
    "0": "false",
}
_OUTPUT_FORMATS = ("json", "jsonl", "text", "media", "array", "enum")
_FENCED_HEADER = lazy(r"(`{3,}[\w-]*)\s+---[ \t]*[\r\n]+[\w-]+:")
_COPILOT_AGENT_CHARACTERS = 30_000
_CODEX_BYTES = 32 * 1024


@rule("format-limit", "warning")
def format_limit(context: Context) -> Iterator[Hit]:
    """The file breaks a limit or a requirement of its format.

    The tool that reads it then refuses the file, cuts it short or ignores a setting.

    | Format | Limit |
    | --- | --- |
    | Any | `temperature` is 0 to 2, or to 1 for Claude. `top_p` is 0 to 1, penalties -2 to 2. |
    | Agent files | A switch such as `alwaysApply` is `true` or `false`. |
    | Agent files | No code fence hides the header. |
    | Skill | `name` is the folder's: up to 64 lower-case letters, digits and single hyphens. |
    | Skill | `description` is required, in up to 1,024 characters. `compatibility` has up to 500. |
    | Skill | More than the advised 500 lines is a note. |
    | GitHub Models | `messages` is required. Parameters are spelt `maxTokens` and `topP`. |
    | Copilot agent | The text has up to 30,000 characters. |
    | `AGENTS.md` | More than the 32 KiB that Codex reads by default is a note. |

    Flagged, in `summary.prompt.yml`:

        modelParameters:
          max_tokens: 200
        messages:
          - role: user
            content: Sum up {{text}}

    Accepted:

        modelParameters:
          maxTokens: 200
        messages:
          - role: user
            content: Sum up {{text}}

    The fix respells a parameter, a switch or a skill's name.
    """
    prompt = context.prompt
    yield from _ranges(prompt)
    has_no_header = prompt.input_follows and not prompt.header.keys.value
    if has_no_header and (hidden := _FENCED_HEADER.match(prompt.text, prompt.body.start)):
        message = "This fence hides the header. Remove it, and the one that closes it."
        yield Hit(Span(*hidden.span(1)), message)
        return
    if any(problem.code == "invalid-header" for problem in prompt.problems):
        return
    if prompt.input_follows:
        yield from _switches(prompt)
        yield from _sizes(prompt)
    if prompt.format == "skill":
        yield from skill_faults(prompt, context.files.root)
    elif prompt.format == "github-models":
        yield from _github(prompt)
    elif prompt.header.picoschema and (form := prompt.header.keys.get("output", "format")):
        name = form.string()
        if name not in _OUTPUT_FORMATS and closest(name, _OUTPUT_FORMATS):
            yield _not_one_of(prompt, form, "`format`", ("json", "text"))


def _ranges(prompt: Prompt) -> Iterator[Hit]:
    header = prompt.header
    for name, value in header.parameters.items():
        low, high = _RANGES.get(name, (None, None))
        if name == "temperature" and "claude" in (header.model or ""):
            high = 1
        if low is not None and high is not None and not low <= value <= high:
            span = header.parameter_spans.get(name) or prompt.first_line
            yield Hit(span, f"`{name}` is {value:g}, but must be from {low} to {high}.")


def _switches(prompt: Prompt) -> Iterator[Hit]:
    for key in _SWITCHES:
        node = prompt.header.keys.get(key)
        if node and node.string().partition(" #")[0].strip().lower() not in ("true", "false"):
            yield _not_one_of(prompt, node, f"`{key}`", ("true", "false"))


def _not_one_of(prompt: Prompt, node: Node, what: str, values: tuple[str, str]) -> Hit:
    said, span = node.string(), unquoted(prompt.text, node.span)
    meant = _MEANT.get(said.lower()) or closest(said, values)
    fix = respell(span, meant) if meant in values and meant else None
    return Hit(span, f"{what} must be `{values[0]}` or `{values[1]}`.", fix)


def _sizes(prompt: Prompt) -> Iterator[Hit]:
    name, size = prompt.path.name, prompt.body.end - prompt.body.start
    if name.endswith(".agent.md") and size > _COPILOT_AGENT_CHARACTERS:
        message = f"The text has {size:,} characters. GitHub allows an agent 30,000."
        yield Hit(prompt.first_line, message)
    elif name == "AGENTS.md" and len(prompt.text.encode(errors="replace")) > _CODEX_BYTES:
        message = "By default, Codex reads only the first 32 KiB of this file."
        yield Hit(prompt.first_line, message, None, "info")


def _github(prompt: Prompt) -> Iterator[Hit]:
    keys = prompt.header.keys
    parameters = keys.get("modelParameters")
    for key, node in parameters.mapping("").items() if parameters else ():
        wanted = _GITHUB_PARAMETERS.get(bare(key).replace("completion", "").replace("output", ""))
        if wanted and wanted != key:
            span = key_of(prompt.text, node)
            fix = None if keys.get("modelParameters", wanted) else respell(span, wanted)
            yield Hit(span, f"GitHub Models ignores `{key}`. It reads `{wanted}`.", fix)
    names = keys.mapping("")
    if names and not keys.get("messages") and not any(closest(k, ["messages"]) for k in names):
        yield Hit(key_of(prompt.text, next(iter(names.values()))), "This file has no `messages`.")
