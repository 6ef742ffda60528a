"""Real files from public repositories, and Google's conformance cases for Dotprompt."""

import pytest
import yaml

from promptassay.checks.derived import derive
from promptassay.checks.instructions import instructions
from promptassay.config import Config
from promptassay.prompt.editing import with_template, written
from promptassay.prompt.formats import revised
from promptassay.prompt.promptfoo_config import is_config
from promptassay.prompt.render import output_schema, render
from promptassay.text.spans import Edit, apply
from promptassay.worker import Sandbox
from promptassay.workflows.check import check
from promptassay.workflows.workspace import Workspace
from promptassay.writer.parts import parts
from promptassay.writer.removals import without
from tests.support.corpus import stage
from tests.support.texts import prompt, unsaved


@pytest.fixture(scope="module")
def corpus(shared, tmp_path_factory):
    staged = stage(tmp_path_factory.mktemp("corpus").resolve()).values()
    return [(file, Workspace(Config(file.root))) for file in staged if file.format != "companion"]


@pytest.fixture
async def sandbox():
    yield (sandbox := Sandbox())
    await sandbox.close()


def test_every_file_is_recognised_and_only_broken_ones_cannot_run(corpus, caplog):
    blocked = set()
    for file, workspace in corpus:
        assert workspace.prompts_of(file.path), file.path
        subject = workspace.subject(file.path)
        assert subject.prompt.format == file.format or not subject.prompt.tags, file.path
        check(workspace, subject)
        derive(subject.prompt)
        blocked |= {file.path.stem} if subject.problems else set()
    assert blocked == {"error-invalid-yaml", "error-unclosed-block", "10-kitchen-sink"}
    assert not caplog.records  # where a rule that crashes is reported


def test_an_edit_changes_no_byte_but_its_own(corpus):
    edited = 0
    for file, workspace in corpus:
        old = workspace.prompt(file.path)
        if old.problems or (is_config(file.path) and not old.template):
            continue
        assert with_template(old, old.template) == old.text or "\r" in old.text, file.path
        for sentence in instructions(old)[:: 1 + len(old.text) // 2000]:
            if old.say(sentence) == "---":
                continue
            [edit] = written(old, [Edit.insert(sentence.start, "Zyx ")])
            text = apply(old.text, [edit])
            assert text.replace("Zyx ", "") == old.text or old.say(sentence)[0] in "{'\"", file.path
            new = revised(old, text, workspace.files)
            assert new.template.replace("Zyx ", "") == old.template, file.path
            edited += 1
    assert edited > 1000


async def test_the_dotprompt_conformance_cases(shared, sandbox):
    suites = [
        s
        for file in shared.glob("corpus/dotprompt-spec/**/*.yaml")
        for s in yaml.safe_load(file.read_text())
    ]
    cases = [(suite, case) for suite in suites for case in suite["tests"]]
    assert len(cases) == 117
    for suite, case in cases:
        partials = suite.get("resolverPartials", {}) | suite.get("partials", {})
        files = {f"_{name}.prompt": text for name, text in partials.items()}
        parsed, expected = prompt(suite["template"], files=files), case["expect"]
        data = suite.get("data", {}) | case.get("data", {})
        values = case.get("options", {}).get("input", {}).get("default", {}) | data.get("input", {})
        values |= {f"@{name}": value for name, value in data.get("context", {}).items()}
        if "messages" in data:
            values["history"] = [
                {"role": m["role"], "content": text_of(m)} for m in data["messages"]
            ]
        [messages] = await render(parsed, [values], unsaved(files), sandbox)

        assert parsed.problems == [], suite["name"]
        turns = [
            (
                m["role"].replace("model", "assistant"),
                text_of(m),
                tuple(p["media"]["url"] for p in m["content"] if "media" in p),
            )
            for m in expected["messages"]
        ]
        assert messages == [turn for turn in turns if turn[1].strip() or turn[2]], case["desc"]
        if "model" in expected:
            assert parsed.header.model == expected["model"]
        if "config" in expected:
            assert parsed.header.parameters == expected["config"]
        if "schema" in expected.get("output", {}) and "schemas" not in suite:
            assert await output_schema(parsed, sandbox) == expected["output"]["schema"], case[
                "desc"
            ]


def text_of(message):
    return "".join(part.get("text", "") for part in message["content"])


def test_the_parts_that_blame_takes_out_leave_a_readable_prompt(corpus):
    taken = 0
    for file, workspace in corpus:
        whole = workspace.prompt(file.path)
        for part in [] if whole.problems else parts(whole)[::7][:5]:
            rest = revised(whole, without(whole, [part]), workspace.files)
            assert (rest.problems, rest.variables) == ([], whole.variables), (file.path, part)
            taken += 1
    assert taken > 200
