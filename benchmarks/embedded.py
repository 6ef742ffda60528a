"""Times 24 cases that share a 400-token prompt on the embedded model, against sending them singly.

Usage: python -m benchmarks.embedded [--levers] [--all] [--cpu] [MODEL]

The baseline is the same engine, with no reuse of the shared prefix. Each of its calls costs about
the same, so it is timed on six and scaled; `--all` times all. `--levers` adds each way to gain.
The engine is loaded anew for each row, and only `eval` counts the loading. On a busy machine, use
`--cpu` under `taskset -c 0`: the engine's threads spin while they wait for each other.
"""

import asyncio
import json
import multiprocessing
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.rig import heading, row, scratch
from promptassay.checks.assertions import failure
from promptassay.models.local.embedded import CONTEXT, server_parameters
from promptassay.models.local.weights import Weights
from promptassay.models.openai_compatible import OpenAICompatible
from promptassay.prompt.cases.model import Assertion
from promptassay.run.checker import enough_for
from promptassay.run.schedule import for_each
from tests.support.corpus import CORPUS
from tests.support.tools import COMMAND

TASK = CORPUS.parent / "data/tasks/banking77/six_intents.jsonl"
CASES, SAMPLED, LONGEST_REPLY = 24, 6, 32
PROMPT = """\
You work at the help desk of a bank that serves its customers through an app. Messages arrive \
all day, and each goes to the team that can deal with it. One that goes to the wrong team waits a \
day longer, so read it with care. Customers write in a hurry, on a phone, and often in a language \
that is not their first. Go by what they want, and not by single words that they happen to use.

These are the teams:

- age_limit: how old one has to be to open or use an account, accounts for children and teenagers, \
and what parents can do on their behalf.
- card_arrival: a card that was ordered and has not come yet, how long delivery takes, and how to \
track a card that is in the post.
- change_pin: setting a new PIN for a card, where that can be done, whether it works abroad, and \
what to do when a PIN has become known to someone else.
- exchange_rate: which rate is used between two currencies, where it comes from, how often it \
changes, and where it can be seen before a payment.
- terminate_account: closing or deleting an account, leaving the bank, and what becomes of the \
money and the data afterwards.
- transaction_charged_twice: one purchase that shows twice or more, a duplicate on the statement, \
and getting the second charge back.

Some messages touch on two things. Pick the team for the one that the customer most wants settled \
today. Anger, thanks and threats to leave do not change the team, unless leaving is the request.

Which team should get this message?

Message: {{input}}"""


@dataclass(frozen=True)
class Way:
    reuse: bool = True
    end_early: bool = False
    slots: int = 1
    alphabetical: bool = False


LEVERS = {
    "Prefix reused": Way(),
    "Prefix reused, cases in alphabetical order": Way(alphabetical=True),
    "Prefix reused, four at a time": Way(slots=4),
    "Prefix reused, replies ended once they have failed": Way(end_early=True),
}


def clock() -> float:
    """With `--cpu`, the processor time of this process and of those that it has waited for."""
    return sum(os.times()[:4]) if "--cpu" in sys.argv else time.perf_counter()


def send_all(model: str, cases: list[dict], way: Way) -> tuple[float, list[str]]:
    """The seconds and the replies. In a process of its own, as the engine cannot be unloaded."""
    import xllamacpp

    parameters = server_parameters(Weights.named(model), "key")
    parameters.n_parallel, parameters.n_ctx = way.slots, CONTEXT
    server, replies = xllamacpp.Server(parameters), [""] * len(cases)
    client = OpenAICompatible(str(server.listening_address), "key", None)

    async def send(index: int) -> None:
        content = PROMPT.replace("{{input}}", cases[index]["input"])
        body = {
            "messages": [{"role": "user", "content": content}],
            "temperature": 0,
            "max_tokens": LONGEST_REPLY,
            "cache_prompt": way.reuse,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        enough = enough_for([expected(cases[index])]) if way.end_early else None
        replies[index] = (await client.send(body, enough)).text

    order = sorted(range(len(cases)), key=lambda i: cases[i]["input"] * way.alphabetical)
    started = clock()
    asyncio.run(for_each(order, send, way.slots))
    return clock() - started, replies


def expected(case: dict) -> Assertion:
    return Assertion("expected", case["expected"])


def apart(model: str, cases: list[dict], way: Way) -> tuple[float, list[str]]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(send_all, (model, cases, way))


def by_eval(model: str, cases: list[dict], root: Path) -> tuple[float, list[str]]:
    (root / "a.md").write_text(f"---\nmaxTokens: {LONGEST_REPLY}\n---\n{PROMPT}\n")
    (root / "a.tests.jsonl").write_text("".join(f"{json.dumps(case)}\n" for case in cases))
    command = [COMMAND, "eval", "a.md", "--no-fixes", "--model", model, "--format", "json"]
    started = clock()
    [report] = json.loads(subprocess.run(command, cwd=root, stdout=subprocess.PIPE).stdout)
    return clock() - started, [case["output"] for case in report["cases"]]


def main(arguments: list[str]) -> None:
    model = next((word for word in arguments if not word.startswith("--")), "local")
    if not TASK.is_file() or not Weights.named(model).file.exists():
        sys.exit(f"Skipped: it needs the folder `shared` beside the checkout, and {model}.")
    rows = [json.loads(line) for line in TASK.read_text().splitlines()]
    cases = [{k: r[k] for k in ("input", "expected")} for r in rows[:: len(rows) // CASES][:CASES]]
    timed = cases if "--all" in arguments else cases[:SAMPLED]
    seconds, singly = apart(model, timed, Way(reuse=False))
    baseline = seconds * CASES / len(timed)

    def report(title: str, seconds: float, replies: list[str]) -> None:
        both = list(zip(timed, singly, replies, strict=False))
        texts = sum(theirs.strip().startswith(ours.strip()) for _, theirs, ours in both)
        passes = [[not failure(expected(case), text) for text in pair] for case, *pair in both]
        agreeing = (f"{n} of {len(both)}" for n in (texts, sum(a == b for a, b in passes)))
        row(title, f"{seconds:.0f} s", f"{baseline / seconds:.1f}x", *agreeing)

    heading("Way", "Time", "Faster by", "Same text, as far as it goes", "Same status")
    row(f"One by one, no prefix reused (timed on {len(timed)})", f"{baseline:.0f} s", "", "", "")
    for title, way in LEVERS.items() if "--levers" in arguments else ():
        report(title, *apart(model, cases, way))
    with scratch("http://127.0.0.1:9") as root:
        report("`promptassay eval`, the whole command", *by_eval(model, cases, root))


if __name__ == "__main__":
    main(sys.argv[1:])
