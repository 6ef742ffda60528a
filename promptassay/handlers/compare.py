"""`promptassay.compare`. What its arguments leave open is asked with standard requests."""

from dataclasses import replace
from functools import partial
from typing import Any, get_args

from lsprotocol import types as lsp

from promptassay.errors import AssayError
from promptassay.handlers.runs import Run, prompt_at, running
from promptassay.prompt.cases.model import SlotSpec
from promptassay.protocol.commands import Arguments
from promptassay.protocol.comparison import Lineup, SlotRole
from promptassay.server.app import PromptServer
from promptassay.workflows.compare import plan_comparison, preview, require_cases
from promptassay.workflows.comparing.casting import Wishes
from promptassay.workflows.comparing.lineup import rivals

_RUN, _CHANGE = "Compare", "Change a role"
_OFFERED = 3


class _Abandoned(Exception):
    """The user closed a question."""


async def command(
    server: PromptServer, arguments: Arguments, token: lsp.ProgressToken | None
) -> Any:
    try:
        async with running(server, prompt_at(server, arguments.uri), "Comparing", token) as run:
            return await _compare(run, arguments)
    except _Abandoned:
        return None


async def _compare(run: Run, arguments: Arguments) -> Any:
    given = arguments.others
    require_cases(run.subject)
    must_pick = arguments.ask and not (given or run.subject.suite.slots)
    named = [await _pick_other(run)] if must_pick else given
    against = [SlotSpec.parse(name) for name in named]
    wishes = Wishes(arguments.mode, arguments.roles, arguments.keep_roles)
    planned = partial(plan_comparison, run.job, run.subject, against, focus=arguments.focus or None)
    lineup = await preview(plan := await planned(wishes))
    if arguments.dry_run:
        return lineup.wire()
    is_settled, blocked = given or not arguments.ask, ""  # by a program, or a client's own dialog
    while not is_settled:
        if await _ask(run, f"{blocked}{lineup}", [_RUN, *[_CHANGE] * bool(lineup.pairs)]) == _RUN:
            break
        try:
            changed = replace(wishes, roles=await _pick_role(run, lineup), mode=None)
            lineup, blocked = await preview(plan := await planned(changed)), ""
        except AssayError as conflict:
            blocked = f"Not changed: {conflict} "
    run.job.context.host.progress(str(lineup))

    run.state.compared = None
    assessment = await plan.run()
    run.state.compared = run.document.text, assessment
    if assessment.prompt == run.subject.source:  # else another slot is the target
        run.show("finished", assessment)
    assert assessment.comparison
    signals, said = assessment.comparison.stop_signals, assessment.comparison.ranking.comparisons
    if signals:
        said = [*said, f"Recommendation: {signals.stop_recommendation}."]
    elif winner := assessment.comparison.ranking.winner:
        said = [*said, f"The best is {winner}."]
    kind = lsp.MessageType.Error if assessment.errors else lsp.MessageType.Info
    run.server.tell(" ".join([*said, *assessment.errors[:1]]), kind)
    return run.wire(assessment)


async def _ask(run: Run, question: str, options: list[str]) -> str:
    if answer := await run.job.context.host.choose(question, options):
        return answer
    raise _Abandoned


async def _pick_other(run: Run) -> str:
    options = {rival.label: rival.slot for rival in await rivals(run.job, run.subject, _OFFERED)}
    return options[await _ask(run, f"Compare {run.document.path.name} with what?", [*options])]


async def _pick_role(run: Run, lineup: Lineup) -> dict[str, SlotRole | None]:
    slot = await _ask(run, "Whose role?", [entry.slot for entry in lineup.roles])
    roles: dict[str, SlotRole | None] = {role: role for role in get_args(SlotRole)} | {"auto": None}
    return {slot: roles[await _ask(run, f"What is {slot}?", [*roles])]}
