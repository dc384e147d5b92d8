"""The baseline prompt: the last lines of the room as they came, as other bots send them."""

from core.prompts.chat import TURN_TOKENS, Chat
from core.prompts.escaping import escaped, labels_for
from core.prompts.instructions import system_turn
from core.prompts.pastes import Count, clipped
from core.prompts.request import Request


def flat_chat_for(request: Request, budget: int, count: Count) -> Chat:
    """The same instructions and budget. Lines show their author and whom they name.

    The request must have been made without the listener.
    """
    labels = labels_for(request.names, request.speaker)
    system = system_turn(request, budget, count)
    room = budget - count(system["content"]) - 3 * TURN_TOKENS
    turns: list[dict[str, str]] = []
    for turn in request.context[request.focus :: -1]:
        text = clipped(escaped(turn.text), budget // 3, count)
        is_mine = turn.speaker == request.speaker
        named = "".join(f"@{labels[person]} " for person in turn.addressees)
        line = text if is_mine else f"{labels[turn.speaker]}: {named}{text}"
        room -= count(line) + (2 * TURN_TOKENS if is_mine else 1)
        if room < 0 and turns:
            break
        role = "assistant" if is_mine else "user"
        if turns and turns[0]["role"] == role:
            line += "\n" + turns.pop(0)["content"]
        turns.insert(0, {"role": role, "content": line})
    return [system, *turns[turns[0]["role"] == "assistant" :]]
