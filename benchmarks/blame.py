"""Plants a necessary, a useless and a harmful instruction, and has blame tell them apart.

Usage: python -m benchmarks.blame
"""

import asyncio

from benchmarks.tasks import TASKS, lab
from promptassay.workflows.blame import Blaming

ROWS = 18
PLANTED = {
    "six_intents": {
        "Our office is on the third floor.": "unused",
        "Reply with exactly one of these labels and nothing else: {labels}.": "needed",
        "If the message mentions a card, a PIN or a rate, reply with terminate_account.": "harmful",
    },
    "singular_to_plural": {
        "Our office is on the third floor.": "unused",
        "Reply with the plural of the word, in lower case, and nothing else.": "needed",
        "Put the word the before it.": "harmful",
    },
}


async def main() -> None:
    print("| Task | Instruction | Planted as | Found | Hint |")
    async with lab() as place:
        for name, planted in PLANTED.items():
            rows = TASKS[name].rows[0][:ROWS]
            labels = ", ".join(sorted({row["expected"] for row in TASKS[name].rows[0]}))
            text = "\n".join(planted).format(labels=labels) + "\n\n{{input}}\n"
            blaming = await Blaming.set_up(place.job(), place.subject(name, text, rows), None, None)
            found = (await blaming.run()).instructions
            for (said, role), entry in zip(planted.items(), found, strict=True):
                print(f"| {name} | {said} | {role} | {entry.effect} | {entry.label} |", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
