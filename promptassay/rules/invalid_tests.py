from collections.abc import Iterable

from promptassay.prompt.cases.load import tests_beside
from promptassay.rules.rule import Context, Hit, rule


@rule("invalid-tests", "error")
def invalid_tests(context: Context) -> Iterable[Hit]:
    """A prompt's tests cannot be read.

    The file is malformed, or a case or an assertion is not one that can be run. No case runs until
    it is mended. The finding stands in the file that holds the tests.

    Given `reply.md`:

        Reply to {{message}}.

    Flagged, in `reply.tests.yaml`:

        - vars: {message: Hello}
          assert: [{type: contians, value: Hi}]

    Accepted:

        - vars: {message: Hello}
          assert: [{type: contains, value: Hi}]
    """
    # The rest is found as the tests are loaded.
    for meant in () if context.suite.cases else tests_beside(context.prompt.path):
        near = meant.with_name(meant.name.replace(".tests.", ".test."))
        if context.files.exists(near):
            message = f"{near.name} is not read. Name it {meant.name}."
            yield Hit(context.prompt.first_line, message, None, "warning")
