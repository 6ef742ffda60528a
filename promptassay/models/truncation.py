"""Notices when a server has cut the input or the reply without saying so."""

from promptassay.models.calls import Reply, Request
from promptassay.text.prose import words


def lost_input(request: Request, reply: Reply) -> str | None:
    text = "\n".join(message.content for message in request.messages)
    read = reply.input_tokens
    # No tokenizer makes fewer tokens than there are words, or than a third of Chinese text.
    said = len(text.split()) if text.isascii() else max(len(text.split()), len(words(text)) // 3)
    # Ollama cuts to its context length, or to two more than half of it. Code has few words.
    is_context = read > 1000 and any((read - over).bit_count() == 1 for over in (0, 2))
    least = len("".join(text.split())) // 6
    if (said > 1500 and 0 < read < 0.75 * said) or (is_context and read < least):
        return f"seems to have cut its input: it was sent {said:,} words and read {read:,} tokens"
    return None


def filled_context(reply: Reply, limit: int) -> str | None:
    """Servers report a full context as they do the token limit, but the counts tell them apart."""
    total = reply.input_tokens + reply.output_tokens
    is_round = total > 250 and (total + 1) % 256 <= 2
    if reply.ending == "limit" and 0 < reply.output_tokens < limit and is_round:
        return f"ran out of context at {total:,} tokens, in the middle of its reply"
    return None
