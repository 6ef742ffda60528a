"""A real llama-server, and a real LiteLLM proxy in front of it, both on loopback."""

import asyncio
import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx2
import pytest

from promptassay.models.local.embedded import Embedded
from promptassay.models.local.weights import Weights
from tests.support import tools
from tests.support.cli import measure, write

pytestmark = pytest.mark.real_model

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY, CONTEXT = "sk-a-key-for-the-tests-only", 512
CAPITALS = "x,__expected\nFrance,contains: Paris\nItaly,contains: Rome\nJapan,contains: Tokyo\n"
ASK = "---\nmax_tokens: 24\n---\nWhat is the capital of {{x}}?"


@contextmanager
def serving(command, health, env=None):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command, url = (
        [*command, "--host", "127.0.0.1", "--port", str(port)],
        f"http://127.0.0.1:{port}",
    )
    with subprocess.Popen(command, env=os.environ | (env or {})) as process:
        try:
            deadline, ready = time.monotonic() + 180, False
            while not ready:
                assert (process.poll(), time.monotonic() < deadline) == (None, True), command
                time.sleep(0.2)
                with suppress(httpx2.HTTPError):
                    ready = httpx2.get(url + health, trust_env=False).is_success
            yield url
        finally:
            process.kill()


@pytest.fixture(scope="module")
def llama_server():
    program, weights = (
        tools.fetched("llama.cpp") / "bin/llama-server",
        Weights.named(f"local:{SMALLEST}"),
    )

    async def download():
        await (model := Embedded(weights)).start(lambda *_: None, print)
        await model.close()

    asyncio.run(download())
    options = f"--ctx-size {2 * CONTEXT} --parallel 2 --threads 2 --api-key {KEY} --log-disable"
    with serving([program, "--model", weights.file, *options.split()], "/health") as url:
        yield url


@pytest.fixture(scope="module")
def proxy(llama_server, tmp_path_factory):
    (deaf := socket.socket()).bind(("127.0.0.1", 0))
    upstream = {"model": "openai/small", "api_base": f"{llama_server}/v1", "api_key": KEY}
    config = {
        "model_list": [
            {"model_name": "small", "litellm_params": upstream},
            {
                "model_name": "down",
                "litellm_params": upstream
                | {"api_base": f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"},
            },
        ],
        "general_settings": {"master_key": KEY},
        "router_settings": {"num_retries": 0},
    }
    (file := tmp_path_factory.mktemp("proxy") / "config.yaml").write_text(json.dumps(config))
    command = [tools.fetched("litellm") / "bin/litellm", "--config", file]
    env = {
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_MODE": "PRODUCTION",
        "NO_PROXY": "127.0.0.1",
    }
    with deaf, serving(command, "/health/liveliness", env) as url:
        yield url


@pytest.fixture(params=["llama_server", "proxy"])
def flags(request, monkeypatch):
    monkeypatch.setenv("PROMPTASSAY_API_KEY", KEY)
    return "--model", "small", "--base-url", request.getfixturevalue(request.param)


def test_more_calls_than_slots_are_answered_counted_and_cached(work, flags):
    result = measure(path := write(work, ASK, CAPITALS, kind="csv"), *flags)
    usage = result.report["usage"]
    assert (result.statuses, usage["calls"]) == (["pass"] * 3, 3)
    assert min(usage["inputTokens"], usage["outputTokens"]) > 10
    assert measure(path, *flags).report["usage"]["calls"] == 0


def test_a_schema_is_enforced(work, flags):
    text = "---\noutput:\n  schema: {colour(enum): [red, blue]}\n---\nWrite a poem about {{x}}."
    result = measure(
        write(work, text, "[{x: snow, assert: [{type: contains, value: colour}]}]", "a.prompt"),
        *flags,
    )
    assert result.statuses == ["pass"]


@pytest.mark.parametrize(
    ("words", "limit", "status", "says"),
    [
        (5, 3, "fail", "token-limit"),
        (CONTEXT - 60, 400, "error", "ran out of context"),
        (2 * CONTEXT, 9, "error", "context size"),
    ],
)
def test_the_files_limit_a_full_context_and_too_long_an_input_are_told_apart(
    work, flags, words, limit, status, says
):
    endless = "output: {schema: {type: array, items: {type: integer}, minItems: 200}}"
    text = f"---\nmax_tokens: {limit}\n{endless}\n---\n{'one ' * words}{{{{x}}}}"
    result = measure(write(work, text, "[{x: Count., expected: none}]", "a.prompt"), *flags)
    assert (result.statuses, says in result.out + result.err) == ([status], True)
    assert result.report["usage"]["calls"] == 1


def test_a_wrong_key_gives_one_message_that_does_not_hold_it(work, flags, monkeypatch):
    monkeypatch.setenv("PROMPTASSAY_API_KEY", "sk-the-wrong-key")
    result = measure(write(work, ASK, CAPITALS, kind="csv"), *flags)
    [message] = result.err.splitlines()
    assert (result.statuses, "the-wrong-key" in message + result.out) == (["error"] * 3, False)


@pytest.mark.parametrize("model", ["down", "unknown"])
def test_a_model_that_the_proxy_cannot_reach_is_never_scored(work, proxy, monkeypatch, model):
    monkeypatch.setenv("PROMPTASSAY_API_KEY", KEY)
    result = measure(write(work, ASK, CAPITALS, kind="csv"), "--model", model, "--base-url", proxy)
    assert (result.statuses, result.status, model in result.err) == (["error"] * 3, 2, True)
