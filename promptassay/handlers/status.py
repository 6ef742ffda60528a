"""Where each prompt stands, in a line: for its first lens, a status bar or a statusline."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from promptassay.errors import AssayError
from promptassay.models.budget import dollars
from promptassay.protocol.commands import STATUS_NOTIFICATION, Light, Status
from promptassay.server.app import PromptServer
from promptassay.server.state import PromptState
from promptassay.text.prose import count, excerpt, printable


def headline(state: PromptState, text: str) -> str:
    assessment, busy = state.assessment, " · working…" * state.running
    if under_way := state.optimization:
        best = f" · best so far: {under_way.best}" * bool(under_way.best)
        return f"Optimising · {count(len(under_way.rounds), 'round')} played{best}"
    if state.estimate:
        return f"Evaluate ({state.estimate})"
    if why := state.why_not_scored:
        return f"Not scored: {excerpt(why, 100)}{busy}"
    if not assessment:
        return "Evaluating…" if state.running else "Evaluate"
    parts = [
        assessment.headline,
        str(assessment.standing) if assessment.standing else None,
        f"score {assessment.score.overall}" if assessment.type == "result" else None,
        assessment.model or assessment.judge,
        dollars(assessment.usage.cost) if assessment.usage and assessment.usage.cost else None,
        "from an earlier run" if state.is_stale(text) else None,
    ]
    return " · ".join(filter(None, parts)) + busy


def send_statuses(server: PromptServer) -> None:
    """Those that have changed. A tests file has its prompt's."""
    now = dict(_statuses(server))
    gone = {uri: Status(state="none", text="", detail="") for uri in server.statuses}
    for uri, status in (gone | now).items():
        if status != server.statuses.get(uri):
            server.protocol.notify(STATUS_NOTIFICATION, {"uri": uri, **status.wire()})
    server.statuses = now


def _statuses(server: PromptServer) -> Iterator[tuple[str, Status]]:
    today = ""
    with suppress(AssayError):  # a run reports a store that cannot be used
        calls, cost = server.engine.history.spent(date.today().isoformat())
        today = f"Today: {count(calls, 'call')}, {dollars(cost)}." * bool(calls)
    for path, state in server.states.items():
        text = server.documents.get(path, state.subject.source).text
        light, short = _in_brief(state, text)
        why = state.why_not_scored or (headline(state, text) if state.assessment else "")
        detail = "\n".join(filter(None, [printable(f"{path.name}: {why or short}"), today]))
        status = Status(state=light, text=short, detail=detail, asking=bool(state.questions))
        yield from (
            (server.documents[p].uri, status) for p in state.sources if p in server.documents
        )


def _in_brief(state: PromptState, text: str) -> tuple[Light, str]:
    if state.questions:
        return "running", "Waiting for your answer"
    if state.optimization:
        return "running", f"Optimising, round {len(state.optimization.rounds) + 1}"
    if state.why_not_scored and not state.running:
        return "error", "Over a cap" if state.estimate else "Not scored"
    if not (assessment := state.assessment):
        return ("running", "Evaluating") if state.running else ("none", "Not evaluated")
    standing, usage, stale = assessment.standing, assessment.usage, state.is_stale(text)
    parts = [assessment.headline]
    if standing and standing.verdict.outcome in ("better", "worse"):
        parts.append(standing.verdict.outcome)
    elif standing:
        parts.append(f"{len(standing.fixed)} fixed, {len(standing.broken)} broke")
        parts[-1] += f" against {printable(standing.against)}"
    parts += [dollars(usage.cost) if usage and usage.cost else "", "earlier run" * stale]
    settled: Light = "error" if assessment.errors else "pass" if assessment.passed else "fail"
    light: Light = "running" if state.running else "none" if stale else settled
    return light, " · ".join(filter(None, parts))
