"""Marks the cases that broke on the changes that may have broken them."""

from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Assessment, Finding, Patch, Standing, finding_id
from promptassay.text.diff import changed_lines
from promptassay.text.prose import count, excerpt, trimmed
from promptassay.text.spans import Span

_CHANGES_MARKED = 8


def regressions(
    assessment: Assessment,
    standing: Standing,
    prompts: tuple[Prompt, Prompt],
    models: tuple[str, str],
    file: str,
) -> list[tuple[Finding, Patch | None]]:
    """Each with the patch that takes its change back. The pairs hold the new one first."""
    if not standing.broken:
        return []
    (new, old), broken, one = (
        prompts,
        count(len(standing.broken), "case"),
        len(standing.broken) == 1,
    )
    reverts = changed_lines(new.text, old.text) if new.format == old.format else []
    cases = [span for path, span in assessment.case_places if path == new.path]
    reverts = [edit for edit in reverts if not any(edit.span.overlaps(span) for span in cases)]
    partials = [
        p for p, text in new.scan.included.items() if old.scan.included.get(p, text) != text
    ]
    changes = len(reverts) + len(partials) + (models[0] != models[1])

    def finding(passage: str, span: Span, message: str) -> Finding:
        return Finding(
            id=finding_id(file, "regression", standing.against, passage),
            code="regression",
            severity="warning",
            message=message,
            span=span,
            dimension="goalAchievement",
            reasons={index: assessment.case_evidence(index).reason for index in standing.broken},
            names_passage=bool(passage),
        )

    def after(change: str) -> str:
        fail = f"{broken} that passed in {standing.against} {'fails' if one else 'fail'}"
        return f"{fail} after {change}{f', one of {changes} changes' * (changes > 1)}."

    found: list[tuple[Finding, Patch | None]] = []
    for edit in reverts[:_CHANGES_MARKED]:
        passage = edit.span.of(new.text)
        marked = finding(passage + edit.text, trimmed(new.text, edit.span), after("this change"))
        quote = excerpt(passage.strip() or edit.text, 30)
        which = f"the change at “{quote}”" if reverts[1:] else "this change"
        patch = Patch(
            anchor=edit.span,
            op="replace" if edit.text else "delete",
            new_text=edit.text,
            instruction=f"Revert {which}, as in {standing.against}",
            finding_id=marked.id,
            reverts=True,
        )
        found.append((marked, patch))
    for path in partials:
        span = next((span for span, to in new.scan.links.items() if to == path), new.first_line)
        found.append((finding(path.name, span, after(f"a change in {path.name}")), None))
    if models[0] != models[1]:
        message = f"{broken} that {models[1]} passes {'fails' if one else 'fail'} on {models[0]}."
        found.append((finding("", new.first_line, message), None))
    return found or [(finding("", new.first_line, after("a change outside its lines")), None)]
