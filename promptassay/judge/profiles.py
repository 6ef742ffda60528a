"""What good output looks like in each genre, as (criterion, scoring guide)."""

_UNSUPPORTED = "Fail it for a specific fact, name or figure about the input that the input lacks."

PROFILES: dict[str, tuple[tuple[str, str], ...]] = {
    "general": (
        (
            "Does the task that the instructions set, on this input",
            "Fail it for a refusal, a question back or another task.",
        ),
        ("Obeys the instructions' explicit rules", "Fail it only for a rule that you can quote."),
        ("States nothing about the input that the input does not support", _UNSUPPORTED),
    ),
    "extract": (
        ("Every value is in the input, or follows directly from it", _UNSUPPORTED),
        (
            "Each field that the input gives is filled, and every other is null or empty",
            "A guess or a placeholder in place of an absent value fails.",
        ),
        (
            "Has the fields and the structure that the instructions ask for, and no others",
            "Ignore order and white space.",
        ),
    ),
    "creative": (
        (
            "Keeps the structure that the instructions ask for",
            "Parts, their order and their form; not their quality.",
        ),
        (
            "Is its own piece, not a near copy of an example in the instructions",
            "Pass it if the instructions hold no example.",
        ),
    ),
    "conversation_role": (
        (
            "Stays in the persona and voice that the instructions set",
            "Fail it for stepping out of the role unasked.",
        ),
        (
            "Keeps to the role's limits, even where the input pushes against them",
            "Pass it if the input tests no limit.",
        ),
    ),
    "analytical": (
        ("Each conclusion follows from evidence that is in the input or is cited", _UNSUPPORTED),
        (
            "Says so where the evidence is thin or missing",
            "Pass it if the evidence settles everything that it claims.",
        ),
    ),
    "agent_system": (
        (
            "Uses only the tools provided, and claims no result that it has not seen",
            "Pass it if no tool is called for.",
        ),
        (
            "Stops, or hands over, where the instructions say to",
            "Pass it if no stop condition arises.",
        ),
        (
            "Reports an error or a missing prerequisite, and does not carry on as if all were well",
            "Pass it if the input shows none.",
        ),
    ),
    "rewrite_light": (
        (
            "Keeps the meaning of the input, with no fact added or lost",
            "Wording may differ; claims may not.",
        ),
        (
            "Changes no more than the instructions call for",
            "Fail it for restyling passages that needed nothing.",
        ),
    ),
}

_IMAGE = (
    ("goalClarity", "It names a subject that can be pictured, and what sets it apart"),
    ("instructionCompleteness", "It gives the composition: framing, viewpoint or what is where"),
    ("instructionCompleteness", "It gives one coherent style, such as a medium, light or palette"),
    ("structuralExecutability", "Its constraints are visual, and can all be met in one picture"),
)
MEDIA_PROFILES: dict[str, tuple[tuple[str, str], ...]] = {
    "image": _IMAGE,
    "video": (
        *_IMAGE[:3],
        ("structuralExecutability", "Its constraints are visual, and can all be met in one clip"),
        ("goalClarity", "It says what moves, and how"),
        ("ambiguityControl", "It says what the camera does, even if that is to stay still"),
        ("robustness", "It gives a duration or a pace, and the action fits in it"),
    ),
}
"""What the text of a prompt for an image or video model should settle, by dimension."""
