from collections.abc import Iterable

from promptassay.rules.rule import Context, Hit, rule


@rule("missing-variable", "error")
def missing_variable(context: Context) -> Iterable[Hit]:
    """A case gives no value to a variable that the prompt or an assertion needs.

    The case would test a prompt with a hole in it. Give it the value, or give the variable a
    default in the header.

    Given `translate.md`:

        Translate {{text}} into {{language}}.

    Flagged, in `translate.tests.yaml`:

        - vars: {text: Hello}

    Accepted:

        - vars: {text: Hello, language: French}
    """
    return ()  # found as the tests are loaded
