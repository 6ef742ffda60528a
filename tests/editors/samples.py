"""Prompts for both editors."""

import re
import threading
import tomllib
from dataclasses import dataclass

from tests.support import desk, triage

FIX = "Name the 2 labels seen in your tests (fixes 6, breaks 0)"
FINDING = "In 6 of 6 cases, the reply is not exactly one of the labels"
LENS = "0/6 pass · score 0 · mock"


@dataclass(frozen=True)
class Sample:
    """The triage prompt, with another opening and line end."""

    opening: str
    line_end: str

    def __call__(self, text):
        return text.replace("🚚 ", self.opening).replace("\n", self.line_end)

    def install(self, path, endpoint):
        path.write_bytes(self(triage.PROMPT).encode())
        endpoint.script["rewrite"] = triage.REWRITTEN.replace("🚚 ", self.opening)


PLAIN = Sample("", "\n")
# The rewrite edits the line after these, where UTF-8, UTF-16 and code points all disagree.
CRLF_AND_CHINESE = Sample("🚚👩‍👩‍👧 客服: ", "\r\n")

LETTER = "Write about {{topic}}.\n\nBe kind.\n\nUse at most 3 words.\n"
LETTER_ITERATED = LETTER.replace("3 words.", "3 words. Count them.")


def two_findings(work, endpoint):
    """A prompt whose reply lacks “Regards”, marked on line 1, and breaks the limit on line 5."""
    (work / "letter.tests.yaml").write_text(
        "tests: [{vars: {topic: rent}, assert: [{type: contains, value: Regards}]}]\n"
    )
    (path := work / "letter.md").write_text(LETTER)
    endpoint.script |= {"target": "Here is a long and rambling reply.", "rewrite": LETTER_ITERATED}
    return path


def hold_replies(endpoint):
    endpoint.gate, endpoint.called = threading.Event(), threading.Event()


SETTINGS = '# Ours.\r\nexclude = [ "docs/" ]  # not prompts\r\n\r\n# Cheap.\r\n[[overrides]]\r\nfiles = "x"\r\n'


def assert_dismissed(settings, number, before=""):
    """The file on disk has that many ids, and is otherwise as it was."""
    text = settings.read_bytes().decode()
    assert len(set(tomllib.loads(text)["dismissed"])) == number
    assert re.sub(r"(?s)dismissed = \[.*?\n\](\r?\n){1,2}", "", text) == before


def without_tests(work, endpoint):
    """The triage prompt, and a writer that drafts its cases."""
    cases = [{"vars": {"message": text}, "expected": team} for text, team in triage.CASES.items()]
    endpoint.script["tests"] = {"tests": cases}
    (path := work / "triage.prompt").write_bytes(triage.PROMPT.encode())
    return path


def assert_drafted_and_run_once(work, endpoint):
    text = (work / "triage.tests.yaml").read_text()
    assert text.startswith("# Model-written") and text.endswith("expected: shipping\n")
    assert sum("billing, shipping" not in call.text for call in endpoint.of("target")) == 6


IN_YAML = """\
messages:
  - role: user
    content: "Route the customer's message to a team.\\n\\nMessage: {{message}}"
testData:
""" + "".join(f"  - {{message: {text}, expected: {team}}}\n" for text, team in triage.CASES.items())
IN_YAML += "evaluators:\n  - {name: team, string: {equals: '{{expected}}'}}\n"
IN_YAML_FIXED = IN_YAML.replace("team.\\n", f"team.\\n\\n{triage.LABELS_LINE}\\n")

# Each is a prompt, or the tests of one, and has one error.
FAULTY = {
    "a.prompty": "user:\n{{ open",
    "b.prompt.yml": "messages: 3",
    "c.mdc": "---\nglobs: *\nno key\n---\nHi",
    ".cursorrules": "---\nglobs: *\nno key\n---\nHi",
    "d.j2": "You are a judge. {{ open",
    "e.jinja": "You are a judge. {{ open",
    "f.jinja2": "You are a judge. {{ open",
    "g.prompt.md": "---\nagent: ask\n---\n${input:open",
    "h.instructions.md": "---\napplyTo: [\n---\nHi",
    "i.agent.md": "---\ntools: [\n---\nHi",
    "skill/SKILL.md": "---\nname: [\n---\nHi",
    "skill/evals/evals.json": '{"evals": 3}',
    "foo/promptfooconfig.yaml": "prompts: ['{{ open', file://chat.json]\ntests: file://rows.jsonl",
    "foo/chat.json": '[{"role": "user", "content": "{{ open"}]',
    "foo/rows.jsonl": "{",
}


def write_all(work, files):
    for name, text in files.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(f"{text}\n")


TACTFUL = desk.PROMPT.replace("well.", "well.\nUse tact.\nBe loud.")


def loud_and_tactless(work, endpoint):
    """Optimising adds the instruction that it lacks, and blame then finds one that hurts."""
    before = TACTFUL.replace("Use tact.\n", "")
    return desk.desk(work, endpoint, *["tact"] * 18, "without loud", prompt=before, rewrite=TACTFUL)
