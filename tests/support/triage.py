"""A small prompt whose scripted model answers with a bare label only once it is told the labels."""

PROMPT = "🚚 Route the customer's message to a team.\n\nMessage: {{message}}\n"
LABELS_LINE = "Reply with exactly one of these labels and nothing else: billing, shipping."
FIXED = PROMPT.replace("team.\n", f"team.\n\n{LABELS_LINE}\n")
REWRITTEN = PROMPT.replace("to a team.", "to a team. Answer with one of: billing, shipping.")

CASES = {
    "I was charged twice this month": "billing",
    "where has my parcel got to": "shipping",
    "please resend the March invoice": "billing",
    "the courier never rang the bell": "shipping",
    "my card was declined at checkout": "billing",
    "tracking has not moved for days": "shipping",
}
TESTS = "message,expected\n" + "".join(f"{text},{label}\n" for text, label in CASES.items())


def target(call):
    label = next((label for text, label in CASES.items() if text in call.last), "billing")
    return label if "billing, shipping" in call.text else f"That is one for the {label} team."


SCRIPT = {"target": target, "rewrite": REWRITTEN}
