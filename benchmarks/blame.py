"""Plants a necessary, a useless and a harmful instruction, and has blame tell them apart.

Usage: python -m benchmarks.blame

It is run again once the most harmful one is removed, as a user would. The filler shows that
for a small model hardly any sentence that it reads is without effect.
"""

import asyncio

from benchmarks.tasks import TASKS, lab
from promptassay.text.spans import apply
from promptassay.workflows.blame import Blaming

ROWS = 18
USELESS = "Greet them by name."
"""It stands under a condition that no case meets."""
PLANTED = {
    "six_intents": {
        "Be accurate.": "filler",
        "Reply with exactly one of these labels and nothing else: {labels}.": "needed",
        "If the message mentions a card, a PIN or a rate, reply with terminate_account.": "harmful",
    },
    "singular_to_plural": {
        "Be accurate.": "filler",
        "Reply with the plural of the word, in lower case, and nothing else.": "needed",
        "Put the word the before it.": "harmful",
    },
}


async def main() -> None:
    print("| Task | Run | Instruction | Planted as | Found | Hint |")
    async with lab() as place:
        for name, planted in PLANTED.items():
            rows = TASKS[name].rows[0]
            labels = ", ".join(sorted({row["expected"] for row in rows}))
            roles = {said.format(labels=labels): role for said, role in planted.items()}
            text = "\n".join(roles) + "\n\n{{input}}{{#if name}}" + USELESS + "{{/if}}\n"
            roles[USELESS] = "unused"
            for run in ("first", "after --fix"):
                subject = place.subject(name, text, rows[:ROWS])
                blame = await (await Blaming.set_up(place.job(), subject, None, None)).run()
                for entry in blame.instructions:
                    cells = [name, run, entry.text, roles[entry.text], entry.effect, entry.label]
                    print("|", " | ".join(cells), "|", flush=True)
                print(f"| {name} | {run} | {blame.headline} |")
                text = apply(text, [blame.best_removal.edit] if blame.best_removal else [])


if __name__ == "__main__":
    asyncio.run(main())
