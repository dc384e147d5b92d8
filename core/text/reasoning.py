"""Taking a model's reasoning out of its reply, in whichever marks it comes."""

import re

from core.text.markup import blank_out

_TAGS = r"(?:\w{1,12}:)?(?:think|thinking|thought|thoughts|reasoning|reflection|scratchpad)"
_OPENS = (
    rf"<{_TAGS}>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING|think)\|>"
    r"|<\|channel>thought|<\|channel\|>(?:analysis|commentary)|\Aanalysis(?=(?-i:[A-Z]))"
)
_CLOSES = (
    rf"</{_TAGS}>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING|/think)\|>|<channel\|>"
    r"|<\|channel\|>final<\|message\|>|assistantfinal"
)
_MARK = re.compile(rf"(?P<opens>{_OPENS})|{_CLOSES}", re.IGNORECASE)
_AROUND_THE_ANSWER = re.compile(
    r"\A(?:\s*<(?:final|answer|response|\|begin_of_solution\||\|START_RESPONSE\|)>)"
    r"|<(?:/final|/answer|/response|\|end_of_solution\||\|END_RESPONSE\||\|return\|)>\Z",
    re.IGNORECASE,
)
_MARK_IN_CODE = re.compile(r"`[^`\n]{0,40}`")


def without_reasoning(text: str) -> str:
    """A thought with no opening mark runs from the start, and one with no closing mark to the end.

    A mark that is named in backticks is only being talked about.
    """
    kept, start, is_thinking = list[str](), 0, False
    for mark in _MARK.finditer(_with_named_marks_blanked(text := text.strip())):
        if mark["opens"]:
            kept += [] if is_thinking else [text[start : mark.start()]]
        elif not is_thinking:  # The chat template opened it, so all so far was thought.
            kept.clear()
        start, is_thinking = mark.end(), bool(mark["opens"])
    answer = "".join(kept if is_thinking else [*kept, text[start:]]).strip()
    answer = _AROUND_THE_ANSWER.sub("", answer)
    return answer.removeprefix("<|start|>assistant").strip()


def closes_unopened_thought(text: str) -> bool:
    """A model that does this cannot be streamed: until the mark, its thought looks like a reply."""
    first = _MARK.search(_with_named_marks_blanked(text))
    return bool(first and not first["opens"] and text[: first.start()].strip())


def open_mark_at_end(prompt: str) -> str:
    """The mark with which a chat template has opened a thought for the model, or nothing."""
    marks = list(_MARK.finditer(prompt[-40:].rstrip()))
    last = marks[-1] if marks else None
    return last[0] if last and last["opens"] and last.end() == len(last.string) else ""


def is_part_of_a_mark(token: str) -> bool:
    return bool(_MARK.search(token)) or token in ("<|channel|>", "<|message|>", "<|channel>")


def _with_named_marks_blanked(text: str) -> str:
    return blank_out(text, _MARK_IN_CODE)
