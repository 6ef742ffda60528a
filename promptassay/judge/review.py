"""A `prompt-only` evaluation: the judge reads the prompt against a checklist."""

from promptassay.judge.genre import observable
from promptassay.judge.grades import Grade
from promptassay.judge.grading import Mark
from promptassay.judge.profiles import MEDIA_PROFILES, PROFILES
from promptassay.judge.rubric import IMPORTANT, MUST, OPTIONAL, WEIGHTS, Criterion
from promptassay.judge.scoring import quality
from promptassay.prompt.cases.model import Suite
from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Finding, finding_id
from promptassay.text.prose import excerpt, trimmed

MAX_FINDINGS = 5
_PASSING_QUALITY = 80

_CHECKLIST = (
    ("goalClarity", MUST, "It is clear what task the model is to do"),
    (
        "goalClarity",
        OPTIONAL,
        "Where the audience or the purpose decides what a good reply is, it is given",
    ),
    (
        "instructionCompleteness",
        MUST,
        "Where the reply must take a certain form, that form is fully stated",
    ),
    (
        "instructionCompleteness",
        IMPORTANT,
        "The lists, rules and material that the task depends on are supplied",
    ),
    (
        "structuralExecutability",
        MUST,
        "The instructions can all be obeyed at once, and none is impossible",
    ),
    ("structuralExecutability", IMPORTANT, "Inserted text cannot be mistaken for instructions"),
    (
        "ambiguityControl",
        IMPORTANT,
        "No instruction has two readings that lead to materially different replies",
    ),
    ("ambiguityControl", IMPORTANT, "Any examples agree with the instructions"),
    (
        "robustness",
        IMPORTANT,
        "A likely input that does not fit the task will not force a made-up or harmful reply",
    ),
)


def checklist(suite: Suite, focus: str | None) -> list[Criterion]:
    items = [
        Criterion(text, weight, dimension, "checklist") for dimension, weight, text in _CHECKLIST
    ]
    if profile := MEDIA_PROFILES.get(suite.modality):
        guide = f"This prompt is for {suite.modality} generation. Fail it if that is left out."
        items = [
            Criterion(text, IMPORTANT, dimension, "profile", guide) for dimension, text in profile
        ]
    wanted = [(WEIGHTS[priority], observable(text)) for priority, text in suite.criteria]
    wanted += [(IMPORTANT, text) for text, _ in PROFILES.get(suite.genre or "", ())]
    items += [
        Criterion(
            f"The prompt leads to replies that meet this: {text}",
            weight,
            "instructionCompleteness",
            "criteria",
        )
        for weight, text in wanted
    ]
    if focus:
        items.append(
            Criterion(
                "The prompt gives no other ground for the author's concern",
                MUST,
                "goalClarity",
                "focus",
            )
        )
    return items


def conclude(
    prompt: Prompt, file: str, items: list[Criterion], grades: list[Grade]
) -> tuple[list[Mark], list[Finding]]:
    """A fault is shown only if its quote is in the prompt. It lowers the score either way."""
    marks, findings = [], []
    for item, grade in sorted(zip(items, grades, strict=True), key=lambda pair: -pair[0].weight):
        places = [] if grade.passed else prompt.find(grade.quote)
        marks.append(Mark(item, "pass" if grade.passed else "fail", grade.reason))
        if places:
            span = trimmed(prompt.text, places[0])
            finding = Finding(
                id=finding_id(file, "review", item.criterion, span.of(prompt.text)),
                code="review",
                severity="info",
                message=excerpt(grade.reason, 500),
                span=span,
                dimension=item.dimension,
                opinion=f"The judge finds that this does not hold: {item.criterion}.",
            )
            findings.append(finding)
    return marks, findings


def passes(marks: list[Mark]) -> bool:
    musts = all(mark.status == "pass" for mark in marks if mark.criterion.weight == MUST)
    return musts and (quality(mark.result for mark in marks) or 0) >= _PASSING_QUALITY
