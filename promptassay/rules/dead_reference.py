import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from promptassay.prompt.model import Prompt
from promptassay.protocol.evaluation import Severity
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import respell
from promptassay.rules.support.nearby import after
from promptassay.rules.support.references import (
    Reference,
    code,
    is_about_its_repository,
    references,
)
from promptassay.rules.support.tasks import dead_commands
from promptassay.rules.support.tree import Tree
from promptassay.text.files import is_within
from promptassay.text.globs import lenient_spec
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span, occurrences

_FORMATS = ("agents", "skill", "copilot", "cursor", "claude-command")
_MAX_REFERENCES = 500
_FOLDER = lazy(r"[\w-]{1,40}(?:/[\w-]{1,40}){0,4}/?")
_BUNDLED = ("scripts/", "references/", "assets/")
_NEW_SENTENCE = lazy(r"(?<!e\.g)\.\s|\n\s*(?:\n|[-*#|]|\d+\. )")
_INSTRUCTIONS = lazy(
    r"^\.|^(?:AGENTS|CLAUDE|GEMINI|SKILL|copilot-instructions)\.md$|^promptassay\.toml$"
    r"|\.(?:prompt|instructions|agent|chatmode)\.md$|\.mdc$|\.tests\.\w+$"
)
_GENERATED = frozenset(
    "node_modules dist build out target bin obj coverage tmp temp logs output outputs generated "
    "vendor venv .venv .next .cache __pycache__".split()
)
_NEED_NOT_EXIST = lazy(
    r"\b(?:creat|generat|writ|sav|stor|output|produc|emit|renam|mov|delet|remov)"
    r"(?:e|es|ed|ing|s|ten)?\b"
    r"|\b(?:add|new|such as|like|for example|example|instead of|never|no longer|if|optional)\b"
    r"|e\.g",
    re.I,
)
_SAID_AFTER = lazy(
    r"if (?:it |they )?(?:exists?|is present|present)|(?:is|be) (?:creat|generat|writ)"
)


@rule("dead-reference", "warning")
def dead_reference(context: Context) -> Iterator[Hit]:
    """An agent's instructions name a file or a command that the repository does not have.

    The agent searches for it, or goes on without it. The rule reads Markdown links, `@imports`,
    `#file:`, paths in inline code and shell blocks, and `npm run`, `make` and `just` commands. A
    path may start from the file's folder or, unless it is a link with `../`, any folder above it.

    It speaks only on evidence that the repository is there: the path's folder holds other files,
    most other references resolve, or the manifest exists. It skips globs, placeholders, ignored and
    generated paths, and files that the text says to create.

    Given `docs/testing.md`:

        Run the tests before each commit.

    Flagged, in `AGENTS.md`:

        Read `docs/tesitng.md` first.

    Accepted:

        Read `docs/testing.md` first.

    The fix changes it to a file or a command with a close name.
    """
    prompt, files = context.prompt, context.files
    if prompt.format not in _FORMATS or not is_within(prompt.path, files.root):
        return
    tree, folders = Tree(files), list(files.folders_above(prompt.path))
    samples = code(context)
    yield from _paths(context, tree, folders, samples)
    yield from dead_commands(prompt, tree, folders, samples)


def _paths(context: Context, tree: Tree, folders: list[Path], samples: list[Span]) -> Iterator[Hit]:
    found = list(islice(references(context, samples), _MAX_REFERENCES))
    # "In `packages/web`, edit `src/App.tsx`": a path may also start from a folder that is named.
    said = {span.of(context.prompt.unmarked) for span in samples[:_MAX_REFERENCES]}
    at_root = sorted(name for name in said if name.partition("/")[0] in tree.listing(tree.root))
    named = (tree.locate(tree.root, name) for name in at_root if _FOLDER.fullmatch(name))
    bases = [folder for folder in named if folder and tree.listing(folder)]
    places = {name: _places(tree, [*folders, *bases], name) for name in {r.name for r in found}}
    alive = {name for name, paths in places.items() if any(map(tree.has, paths))}
    proof = sum(_is_proof(tree, places[name]) for name in alive)
    most_resolve = proof >= 2 and proof > (len(places) - 1) / 2
    few_are_dead = sum(map(bool, places.values())) - len(alive) <= max(len(alive), 1)
    text = context.prompt.unmarked
    for reference in found:
        paths = places[reference.name]
        climbs = reference.explicit and reference.name.startswith("../")
        if climbs and reference.name in alive and not tree.has(paths[0]):
            yield Hit(reference.span, f"`{reference.name}` leads nowhere from this file's folder.")
        if reference.name in alive or not paths:
            continue
        path = next((path for path in paths if _is_lived_in(context, tree, path.parent)), None)
        if not (path or most_resolve) or _is_ignored(tree, paths):
            continue
        close = path and tree.close_to(path)
        if not (reference.explicit or close) and _need_not_exist(text, reference.span):
            continue
        if severity := _severity(context.prompt, reference, path, bool(close), few_are_dead):
            spans = occurrences(text, paths[0].name, reference.span)
            fix = respell(spans[-1], close) if close and spans and " " not in close else None
            hint = f" Did you mean `{close}`?" if close else ""
            yield Hit(reference.span, f"There is no `{reference.name}`.{hint}", fix, severity)


def _places(tree: Tree, folders: list[Path], name: str) -> list[Path]:
    """Where it could be. Empty if that cannot be told."""
    if not _GENERATED.isdisjoint(name.split("/")[:-1]):
        return []
    if name.startswith("/"):
        name, folders = name.lstrip("/"), [tree.root]
        if name.partition("/")[0] not in tree.listing(tree.root):
            return []
    if name.startswith("../") or "/." in f"/{name.removeprefix('./')}":
        paths = [tree.locate(folder, name) for folder in folders]
        return list(filter(None, paths)) if paths[0] else []
    first = name.removeprefix("./").partition("/")[0]
    return [folder / name for folder in folders if first in tree.listing(folder)] or [
        folders[0] / name
    ]


def _is_proof(tree: Tree, paths: list[Path]) -> bool:
    """Of the repository being there, which other instructions and their folders are not."""
    path = next(filter(tree.has, paths))
    is_file = tree.listing(path.parent).get(path.name) == "file"
    return is_file and not _INSTRUCTIONS.search(path.name)


def _is_lived_in(context: Context, tree: Tree, folder: Path, depth: int = 1) -> bool:
    if context.prompt.format == "claude-command" and "commands" in folder.parts[-2:]:
        return False
    names = {n: kind for n, kind in tree.listing(folder).items() if not _INSTRUCTIONS.search(n)}
    if any(kind == "file" and folder / n != context.prompt.path for n, kind in names.items()):
        return True
    if not depth or is_within(context.prompt.path, folder):
        return False
    return any(_is_lived_in(context, tree, folder / name, depth - 1) for name in names)


def _is_ignored(tree: Tree, paths: list[Path]) -> bool:
    for path in paths:
        for folder in path.parents:
            if listed := tree.text(folder / ".gitignore"):
                name, spec = path.relative_to(folder).as_posix(), lenient_spec(listed)
                if spec.match_file(name) or spec.match_file(f"{name}/"):
                    return True
    return False


def _need_not_exist(text: str, span: Span) -> bool:
    sentence = _NEW_SENTENCE.split(text[max(span.start - 200, 0) : span.start])[-1]
    # "Before you create one, read `x`" takes the file to be there.
    sentence = re.split(r"\b(?:read|see|check|follow|consult)\b", sentence, flags=re.I)[-1]
    return bool(_NEED_NOT_EXIST.search(sentence) or _SAID_AFTER.search(after(text, span.end)[:60]))


def _severity(
    prompt: Prompt, reference: Reference, path: Path | None, has_close: bool, few_are_dead: bool
) -> Severity | None:
    """`path` is where it would be, if that folder holds other files."""
    if reference.explicit or has_close:
        return "warning"
    name = reference.name.removeprefix("./")
    if "/" not in name.rstrip("/") and not name.endswith((".sh", ".py", ".md")):
        return None  # such as `utils/` or `./photo.png`, which may be anywhere
    is_bundled = prompt.format == "skill" and (
        path.is_relative_to(prompt.path.parent) if path else name.startswith(_BUNDLED)
    )
    is_own = is_bundled or is_about_its_repository(prompt)
    if path:
        return "warning" if is_own and few_are_dead else "info"
    return "info" if is_own else None
