"""GEPA and DSPy's few-shot bootstrap, with their defaults, on the model that promptassay uses."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from types import SimpleNamespace

from benchmarks.tasks import Row, Task
from promptassay.models.calls import Request
from promptassay.models.model import Model
from promptassay.prompt.rendered import Message
from tests.support.endpoint import Endpoint

# Tokens. The longest expected answer has seven; DSPy adds its field markers.
ANSWER, MARKED_ANSWER, REFLECTION = 12, 48, 512


class Relay:
    """Lets a peer's thread call the model. A repeated request is one call, as it is for us."""

    def __init__(self, model: Model) -> None:
        self._model, self._loop = model, asyncio.get_running_loop()
        self.requests: set[tuple[Message, ...]] = set()

    def say(self, messages: Sequence[tuple[str, str]], limit: int) -> str:
        self.requests.add(turns := tuple(Message(*message) for message in messages))
        call = self._model.complete(Request(turns, {"max_tokens": limit}))
        return asyncio.run_coroutine_threadsafe(call, self._loop).result().text


def with_gepa(relay: Relay, task: Task, calls: int) -> tuple[list[bool], int]:
    """Whether each unseen row passes, and the calls made. It finishes the step that it is in."""
    import gepa
    from gepa.adapters.default_adapter.default_adapter import EvaluationResult

    def answer(messages: Sequence[Mapping[str, str]]) -> str:
        return relay.say([(m["role"], m["content"]) for m in messages], ANSWER)

    def grade(row: Mapping[str, str], reply: str) -> EvaluationResult:
        right = reply.strip() == row["answer"]
        said = f"The reply must be exactly '{row['answer']}', with nothing around it."
        return EvaluationResult(float(right), f"{'Right' if right else 'Wrong'}. {said}")

    given, unseen = task.rows
    rows = [{"input": row["input"], "answer": row["expected"]} for row in given]
    result = gepa.optimize(
        {"instruction": task.instruction},
        trainset=rows[: len(rows) // 2],
        valset=rows[len(rows) // 2 :],
        task_lm=answer,
        evaluator=grade,
        reflection_lm=lambda prompt: relay.say([("user", prompt)], REFLECTION),
        stop_callbacks=lambda _: len(relay.requests) >= calls,
        max_metric_calls=20 * calls,  # once it only repeats itself, the other limit never comes
        logger=SimpleNamespace(log=lambda _: None),
    )
    made, system = len(relay.requests), ("system", result.best_candidate["instruction"])
    replies = (relay.say([system, ("user", row["input"])], ANSWER) for row in unseen)
    return [_passes(row, reply) for row, reply in zip(unseen, replies, strict=True)], made


def with_dspy(relay: Relay, task: Task) -> tuple[list[bool], int]:
    import dspy

    given, unseen = task.rows
    examples = [dspy.Example(**row, answer=row["expected"]).with_inputs("input") for row in given]
    with closing(Endpoint(target=lambda call: relay.say(call.messages, MARKED_ANSWER))) as server:
        model = dspy.LM("openai-chat:local", api_base=f"{server.url}/v1", api_key="x", cache=False)
        with dspy.context(lm=model):
            bootstrap = dspy.BootstrapFewShot(lambda row, reply, _: _passes(row, reply.answer))
            student = dspy.Predict(dspy.Signature("input -> answer", task.instruction))
            program, passes = bootstrap.compile(student, trainset=examples), []
            made = len(relay.requests)
            for row in unseen:
                passes.append(False)
                with suppress(dspy.utils.exceptions.AdapterParseError):
                    passes[-1] = _passes(row, program(input=row["input"]).answer)
    return passes, made


def _passes(row: Row, reply: str) -> bool:
    return reply.strip() == row["expected"]
