"""What a header says about variables."""

from promptassay.prompt.model import Prompt
from promptassay.prompt.syntax.scan import Use


def undeclared(prompt: Prompt) -> list[Use]:
    header = prompt.header
    known = {*(header.inputs or ()), *header.defaults, *header.sample}
    return [use for use in prompt.uses if use.root not in known]


def only_sampled(prompt: Prompt) -> bool:
    """A Prompty file without `inputs`, whose `sample` is all that names its variables."""
    return prompt.format == "prompty" and not prompt.header.keys.get("inputs")
