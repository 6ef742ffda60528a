from collections.abc import Iterator

from promptassay.prompt.promptfoo_config import CODE, config_of, is_config
from promptassay.prompt.yaml_nodes import Unreadable
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import respell
from promptassay.rules.support.tree import Tree
from promptassay.text.spans import occurrences


@rule("missing-file", "error")
def missing_file(context: Context) -> Iterator[Hit]:
    """A file that the prompt needs in order to run is not there.

    It may be a partial, an include, a Prompty `${file:…}`, or a `file://` path to prompts or tests.
    A file outside the workspace counts as missing, since it is never read.

    Given `_tone.prompt`:

        Be brief and kind.

    Flagged, in `reply.prompt`:

        {{> style}}
        Reply to {{message}}.

    Accepted:

        {{> tone}}
        Reply to {{message}}.

    For an entry of promptfoo's `prompts`, the fix changes it to a file with a close name.
    """
    prompt, files = context.prompt, context.files
    if not (is_config(prompt.path) and (config := config_of(prompt.path, prompt.text, files))):
        return
    try:
        entries = config.entries
    except Unreadable:
        return  # the parser reports it
    folder, tree = prompt.path.parent, Tree(files)
    for entry in entries:
        if not (name := entry.pattern) or "{{" in name or "://" in name:
            continue
        if CODE.search(name):
            yield Hit(entry.node.span, "This prompt is code, which is never run.", None, "info")
            name = name.partition(":")[0]  # the function's name follows
        path = tree.locate(folder, name)
        if not path or not all(files.permits(f.resolve()) for f in files.matching(folder, name)):
            yield Hit(
                entry.node.span, f"{name} is private or outside the workspace, so it is not read."
            )
        if not path or tree.has(path) or files.matching(folder, name):
            continue
        close, places = tree.close_to(path), occurrences(prompt.text, path.name, entry.node.span)
        fix = respell(places[-1], close) if close and places else None
        yield Hit(entry.node.span, f"There is no {name}.", fix)
