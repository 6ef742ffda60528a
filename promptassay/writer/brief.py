"""What a writer is told about an evaluation."""

from collections.abc import Sequence

from promptassay.prompt.model import Prompt
from promptassay.prompt.own import as_data
from promptassay.protocol.assessment import Assessment, Finding
from promptassay.protocol.comparison import CONFLICTS, Comparison
from promptassay.text.diff import changed_lines
from promptassay.text.lines import plain
from promptassay.text.prose import excerpt

_MAX_FINDINGS = 6
_MAX_ANCHORS = 6
_MAX_SETBACKS = 6
_ANCHOR_LENGTH = 240
# Their cause is not in the body, or another finding names it.
_NOT_FOR_THE_WRITER = ("token-limit", "wrong-choice", "over-limit", "regression")


def fixable(findings: Sequence[Finding]) -> list[Finding]:
    """Those that a change to the body can answer, the most pressing first and each once."""
    distinct = {(f.message, f.span): f for f in findings if f.code not in _NOT_FOR_THE_WRITER}
    # What rests on a single case's own check is passed on only if there is nothing else.
    general = [finding for finding in distinct.values() if not finding.sample_specific]
    return sorted(general or distinct.values(), key=lambda f: f.severity != "warning")[
        :_MAX_FINDINGS
    ]


def brief(prompt: Prompt, assessment: Assessment, findings: Sequence[Finding]) -> str:
    parts = [f"Result: {assessment.summary}"]
    if assessment.focus:
        parts.append(f"The author's concern: {assessment.focus}")
    if assessment.comparison:
        parts.append(_compared(assessment.comparison))
    anchors = min(3, _MAX_ANCHORS // max(len(findings), 1))
    for number, finding in enumerate(findings, 1):
        lines = [f"Finding {number}: {finding.message}"]
        if finding.names_passage:
            lines.append(f"  Passage: {excerpt(prompt.say(finding.span), 400)}")
        if finding.sample_specific:
            lines.append(
                "  This rests on one case. Act on it only with a rule that fits other inputs too."
            )
        for case in assessment.evidence(finding, anchors) if finding.reasons else []:
            lines.append(
                "  - "
                + "\n    ".join(f"{k}: {excerpt(v, _ANCHOR_LENGTH)}" for k, v in case.facts.items())
            )
        for patch in assessment.patches:
            # A patch that copies cases is left out, or the writer would copy them too.
            if patch.finding_id == finding.id and not patch.copies_tests:
                change = f"{patch.op} at “{excerpt(prompt.say(patch.anchor), 80)}”"
                lines.append(
                    f"  Proposed: {patch.title}; {change}: {plain(patch.new_text).strip()}"
                )
        parts.append("\n".join(lines))
    return as_data("evaluation", "\n\n".join(parts))


def setbacks(rejected: Sequence[tuple[str, str, str]]) -> str:
    """Each is an attempt's text before and after, and how it did. The latest come last."""
    said = []
    for before, after, outcome in rejected[-_MAX_SETBACKS:]:
        changes = [
            f"{sign} {excerpt(text, _ANCHOR_LENGTH)}"
            for edit in changed_lines(before, after)[:3]
            for sign, text in (("was:", edit.span.of(before)), ("became:", edit.text))
        ]
        said.append("\n  ".join([f"- {outcome}", *changes]))
    lead = "These changes were tried and not kept. Do not offer them again, even in other words."
    return f"\n\n{lead}\n" + as_data("rejected", "\n".join(said)) if said else ""


def _compared(comparison: Comparison) -> str:
    """The judges' highlights stay out, as they speak of single cases."""
    insights, signals, merge = (
        comparison.insights,
        comparison.stop_signals,
        comparison.complementarity,
    )
    lines = [
        *insights.pair_highlights,
        *(f"Worth taking over: {lesson}" for lesson in insights.learnable_signals),
        *(f"Do not build on this: {warning}" for warning in insights.overfit_warnings),
        *(f"Conflict: {CONFLICTS[name]}" for name in insights.conflict_signals),
    ]
    if signals:
        advice = f"Headroom: {signals.improvement_headroom}. Overfit risk: {signals.overfit_risk}."
        lines.append(
            f"{advice} Keep the edit small."
            if signals.stop_recommendation != "continue"
            else advice
        )
    if merge:
        lines.append(f"{merge.stronger_candidate_id} does better in “{merge.criterion}”.")
    return "\n- ".join(["It was compared with other versions:", *dict.fromkeys(lines)])
