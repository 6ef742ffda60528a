"""A scripted model server on loopback. It stands in for faults, logic and timing, never quality."""

import json
import math
import socket
import struct
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def messages(self):
        def text(content):
            return content if isinstance(content, str) else "".join(p["text"] for p in content)

        system = [("system", text(self.body["system"]))] if "system" in self.body else []
        return system + [(m["role"], text(m["content"])) for m in self.body["messages"]]

    @property
    def text(self):
        return "\n".join(content for _, content in self.messages)

    @property
    def last(self):
        return self.messages[-1][1]

    @property
    def kind(self):
        """Which of the product's prompts this is, or `target` for the user's own."""
        openings = {
            "You are grading": "criteria",
            "You are comparing": "pair",
            "You are checking": "criterion_token",
            "You are choosing": "pair_token",
            "You are reviewing": "review",
            "You are fixing": "patches",
            "You are revising": "rewrite",
            "You are drafting": "tests",
            "You are an assistant that can load": "choice",
        }
        return next((v for k, v in openings.items() if self.text.startswith(k)), "target")


@dataclass
class Answer:
    """For a reply that is more than its text."""

    content: str | None = None
    finish: str = "stop"
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)
    usage: tuple | None = None
    logprobs: dict | None = None
    fault: str = ""
    """`reset`, `cut` (the body ends early), `trickle` (it never ends) or `half` (half the JSON)."""


def leaning(log_odds, first, second):
    """A one-token answer that favours `first` over `second` by so much."""
    total = math.log1p(math.exp(log_odds))
    logprobs = {first: log_odds - total, second: -total}
    return Answer(max(logprobs, key=logprobs.get), "length", logprobs=logprobs)


class Endpoint:
    """Speaks OpenAI's chat completions and Anthropic's messages.

    `script` maps a kind of call to a reply, or to a function from the call to one. A reply is text,
    JSON data or an `Answer`. Set `gate` to an unset event to hold replies back.
    """

    def __init__(self, **script):
        self.script = {"patches": {"patches": []}, **script}
        self.calls = []
        self.gate = None
        self.called = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def of(self, kind):
        return [call for call in self.calls if call.kind == kind]

    def close(self):
        if self.gate:
            self.gate.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, call):
        self.calls.append(call)
        self.called.set()
        if gate := self.gate:
            gate.wait(60)
        reply = self.script.get(call.kind, Answer(status=400, body=f"unscripted: {call.kind}"))
        reply = reply(call) if callable(reply) else reply
        if isinstance(reply, dict | list):
            reply = json.dumps(reply)
        return reply if isinstance(reply, Answer) else Answer(reply)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a cancelled call hangs up
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        answer = self.server.endpoint.answer(call)
        data = json.dumps(answer.body if answer.body is not None else _completion(call, answer))
        if answer.fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            return self.connection.close()
        data = data[: len(data) // 2] if answer.fault == "half" else data
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", **answer.headers}.items():
            self.send_header(name, value)
        self.close_connection = answer.fault in ("cut", "trickle")
        self.send_header("Content-Length", str(len(data) + 9000 * self.close_connection))
        self.end_headers()
        self.wfile.write(data.encode())
        for _ in range(600 * (answer.fault == "trickle")):  # until the client hangs up
            time.sleep(0.05)
            self.wfile.write(b" ")
        return None


def _completion(call, answer):
    if answer.status != 200:
        return {"error": {"message": "scripted failure"}}
    read, written = answer.usage or (len(call.text) // 4 + 1, len(answer.content or "") // 4 + 1)
    if call.path.endswith("/messages"):
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": call.body["model"],
            "content": [{"type": "text", "text": answer.content}],
            "stop_reason": "end_turn" if answer.finish == "stop" else "max_tokens",
            "usage": {"input_tokens": read, "output_tokens": written},
        }
    message = {"role": "assistant", "content": answer.content}
    choice = {"index": 0, "message": message, "finish_reason": answer.finish}
    if answer.logprobs and call.body.get("logprobs"):
        listed = [{"token": token, "logprob": p} for token, p in answer.logprobs.items()]
        choice["logprobs"] = {"content": [{**listed[0], "top_logprobs": listed}]}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": call.body["model"],
        "choices": [choice],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }
