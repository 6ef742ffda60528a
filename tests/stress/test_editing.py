"""Random work in an editor, against the real server and a slow model."""

import asyncio
import random
import time
from collections import Counter

import psutil
import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcRequestCancelled

from tests.support import desk
from tests.support.cli import write
from tests.support.editor import CONVERTER, connect

PIECES = ["a", " b", "\n", "\r\n", "\r", "é", "中", "🚚", "\u2028", "\x0c", "Be kind. ", ""]
WEIGHTS = {
    "edit": 52,
    "save": 10,
    "list": 10,
    "apply": 8,
    "compare": 10,
    "rewrite": 3,
    "cancel": 3,
    "close": 2,
    "reset": 2,
}
FIX = " Use tact."


def slowly(reply):
    return lambda call: time.sleep(random.uniform(0, 0.03)) or reply(call)


def rewritten(call):
    return (
        call.text.partition("<prompt>\n")[2]
        .partition("\n</prompt>")[0]
        .replace("well.", f"well.{FIX}", 1)
    )


class Session:
    def __init__(self, editor, paths, chance):
        self.editor, self.chance, self.counts = editor, chance, Counter()
        self.paths = {editor.open(path): path for path in paths}
        self.offers, self.commands, self._apply = [], set(), editor.apply
        editor.apply = self.checked

    def checked(self, edit):
        """Every edit here adds one sentence after `well.`. Applied to other text, it would not."""
        uri = edit.document_changes[0].text_document.uri
        before = self.editor.texts[uri]
        applied = self._apply(edit)
        self.counts["applied" if applied else "refused as stale"] += 1
        if (
            applied
            and self.editor.texts[uri].split() != before.replace("well.", f"well.{FIX}", 1).split()
        ):
            self.counts["misplaced"] += 1
        return applied

    async def edit(self, uri):
        """Anywhere before the first line's instruction, or after the variable."""
        text = self.editor.texts[uri]
        low, high = self.chance.choice(
            [(0, text.index("Handle")), (text.index("}}") + 2, len(text))]
        )
        start = self.chance.randint(low, high)
        end = min(start + self.chance.choice([0, 0, 1, 9]), high)
        start -= text[:start].endswith("\r") and start > low
        end += text[max(end - 1, 0) : end + 1] == "\r\n"
        self.editor._change(uri, [(start, end, self.chance.choice(PIECES))])

    async def save(self, uri):
        self.editor.write(uri)
        await asyncio.sleep(self.chance.choice([0, 0, 0.02, 0.15]))

    async def list(self, uri):
        self.offers = [
            *self.offers[-3:],
            *(a for a in await self.editor.fixes(uri) if "tact" in a.title),
        ]

    async def apply(self, uri):
        if self.offers:
            self.checked(self.offers.pop(self.chance.randrange(len(self.offers))).edit)

    async def compare(self, uri):
        """A restore's edit is worked out from the server's text, so it shows what that is."""
        change = await self.editor.command("restoreVersion", uri, version=1, apply=False)
        if (
            change["edit"]
            and change["edit"]["documentChanges"][0]["textDocument"]["version"]
            == self.editor.versions[uri]
        ):
            text = self.editor.texts[uri]
            edits = CONVERTER.structure(change["edit"], lsp.WorkspaceEdit).document_changes[0].edits
            for edit in reversed(edits):
                start, end = (
                    self.editor.offset(uri, at) for at in (edit.range.start, edit.range.end)
                )
                text = text[:start] + edit.new_text + text[end:]
            assert text.replace("\r\n", "\n").replace("\r", "\n") == desk.PROMPT
            self.counts["compared"] += 1

    async def rewrite(self, uri):
        self.commands.add(
            task := asyncio.create_task(self.editor.command("rewriteFromEvaluation", uri))
        )
        task.add_done_callback(self.commands.discard)
        task.add_done_callback(self._ended)

    def _ended(self, command):
        error = command.exception()
        self.counts["crashed"] += not isinstance(error, JsonRpcRequestCancelled | None)

    async def cancel(self, uri):
        for token, news in self.editor.progress[-20:]:
            if news["kind"] == "begin":
                self.editor.client.window_work_done_progress_cancel(
                    lsp.WorkDoneProgressCancelParams(token)
                )

    async def close(self, uri):
        version = self.editor.versions[uri]
        self.editor.close(uri)
        self.editor.open(self.paths[uri], version=version + 1)

    async def reset(self, uri):
        self.editor._change(uri, [(0, len(self.editor.texts[uri]), desk.PROMPT)])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_the_texts_agree_no_stale_edit_lands_and_memory_levels_off(
    work, endpoint, size, encoding
):
    script = {
        "target": desk.target,
        "rewrite": rewritten,
        "patches": lambda _: desk.adding(FIX.strip()),
    }
    endpoint.script |= {kind: slowly(reply) for kind, reply in script.items()}
    paths = [
        write(work, desk.PROMPT, desk.tests("tact", "tact", ""), f"{name}.md") for name in "ab"
    ]
    chance, total, memory = random.Random(encoding), size(250, 5000), []
    async with connect(work, encoding=encoding) as editor:
        session = Session(editor, paths, chance)
        for uri in session.paths:
            await editor.evaluated(uri)
            await session.list(uri)
            offer = session.offers[-1].edit
            assert (session.checked(offer), session.checked(offer)) == (True, False)
        for step in range(total):
            [name] = chance.choices([*WEIGHTS], WEIGHTS.values())
            await getattr(session, name)(chance.choice([*session.paths]))
            if (step + 1) % (total // 5) == 0:
                memory.append(psutil.Process(editor.process.pid).memory_info().rss // 2**20)
        await asyncio.gather(*session.commands, return_exceptions=True)
        assert not [message for message in editor.messages if "hit a bug" in message]
    counts = session.counts
    print(f"{total} operations: {dict(counts)}; MB after each fifth: {memory}")
    assert (counts["misplaced"], counts["crashed"]) == (0, 0)
    assert min(counts["applied"], counts["compared"], counts["refused as stale"]) > 0
    assert memory[-1] <= 1.1 * memory[2]
