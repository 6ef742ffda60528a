"""What the tests of the optimisation loop share."""

from promptassay.checks.split import split
from promptassay.config import Config, Flags
from promptassay.workflows.workspace import Workspace
from tests.support.cli import run_json
from tests.support.desk import PROMPT

TIE = {"reason": "alike", "winner": "tie"}


def saying(*sentences):
    return PROMPT.replace("well.", " ".join(["well.", *sentences]))


TACT, BOTH = saying("Use tact."), saying("Use tact.", "Show care.")


def thirds(path):
    """The tickets that are seen, that accept, and that are held out."""
    cases = Workspace(Config(path.parent, Flags())).subject(path).suite.cases
    return [{100 + i for i in part} for part in vars(split(cases, [], range(len(cases)))).values()]


def optimize(path, *arguments):
    result = run_json("optimize", path, *arguments)
    return result, result.report["optimization"]


def outcomes(state):
    return [
        [(a["mode"], a["status"]) for a in played["attempts"]] for played in state.get("rounds", [])
    ]


def to_writer(endpoint):
    return endpoint.of("patches") + endpoint.of("rewrite")
