"""A scripted model that follows rules: a case passes if the prompt holds the words that it needs.

Each input reads `ticket N needs A B`. A word after `without` must not be in the prompt.
"""

import re

from tests.support.cli import write

PROMPT = "Handle the ticket well.\n\n{{x}}\n"
_TICKET = re.compile(r"ticket (\d+) needs(.*?)(?: without (\w+))?$", re.M)


def target(call):
    *_, ticket = _TICKET.finditer(call.last)
    said = _TICKET.sub("", call.text)
    fits = all(word in said for word in ticket[2].split()) and not (ticket[3] and ticket[3] in said)
    return "done" if fits else "sorry"


def tests(*needs):
    """A case for each entry. None has an expected answer, so no patch is spelled out."""
    return "tests:\n" + "".join(
        f"- {{vars: {{x: ticket {n} needs {words}}}, assert: [{{type: contains, value: done}}]}}\n"
        for n, words in enumerate(needs, 100)
    )


def desk(work, endpoint, *needs, prompt=PROMPT, **script):
    endpoint.script |= {"target": target, "rewrite": prompt, **script}
    return write(work, prompt, tests(*needs))


def adding(*sentences, after="well."):
    patches = [
        {
            "finding": 1,
            "instruction": text.rstrip("."),
            "op": "insert",
            "oldText": after,
            "newText": text,
        }
        for text in sentences
    ]
    return {"patches": patches}


def drafts(*texts):
    """A writer that gives these in turn, and then the last one again."""
    left = list(texts)
    return lambda call: left.pop(0) if len(left) > 1 else left[0]


def tickets(calls):
    return {int(found[1]) for call in calls for found in _TICKET.finditer(call.text)}
