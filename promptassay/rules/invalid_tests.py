from collections.abc import Iterable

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
    return ()  # found as the tests are loaded
