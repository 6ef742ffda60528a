"""What the tests of comparisons share."""

import collections
import itertools

from tests.support import triage
from tests.support.cli import run_json

GOOD = triage.FIXED


OPEN = "tests:\n" + "".join(
    f"- {{vars: {{x: q{n}}}, assert: [{{type: contains, value: q}}]}}\n" for n in range(6)
)


def compare(path, *against, more=()):
    return run_json("compare", path, *(f"--against={other}" for other in against), *more)


def metadata(result):
    return result.report["evaluation"]["metadata"]


def passes_with(word):
    return lambda call: "q" if word in call.text else "no"


def per_text(*replies):
    """Gives each request the next of the replies, in a circle."""
    circles = collections.defaultdict(lambda: itertools.cycle(replies))
    return lambda call: next(circles[call.text])


def warm(name):
    return f"---\ntemperature: 1\n---\n{name} {{{{x}}}}"
