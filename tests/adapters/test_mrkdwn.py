import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.formats.mrkdwn import escape, tagged_ids, to_markdown, to_mrkdwn


@pytest.mark.parametrize(
    ("slack", "markdown"),
    [
        ("*bold* ~gone~ _soft_ 2*3*4", "**bold** ~~gone~~ _soft_ 2*3*4"),
        ("<@U1> in <#C1|general> and <#C2>", "@A & B in #general and #channel"),
        ("<!here> <!subteam^S1|@ops> <!date^0^{date}|1 Jan>", "@here @&ops 1 Jan"),
        ("<https://a.example/?x=1&amp;y=2|docs>", "[docs](https://a.example/?x=1&y=2)"),
        ("<http://a.example|a.example> <mailto:a@b.example|a@b.example>", None),
        ("&lt;@U1&gt; &amp;lt;", "<@U1> &lt;"),
        (
            "&gt;quoted\n`*a* &amp;&amp; <http://b.example|b.example>`",
            "> quoted\n`*a* && b.example`",
        ),
    ],
)
def test_mrkdwn_becomes_markdown(slack, markdown):
    assert to_markdown(slack, {"U1": "A & B"}) == (markdown or "http://a.example a@b.example")


@pytest.mark.parametrize(
    ("markdown", "slack"),
    [
        ("**bold** *soft* ~~gone~~", "*bold* _soft_ ~gone~"),
        ("## Steps\n- one\n* two", "*Steps*\n• one\n• two"),
        ("[docs](https://a.example/?x=1&y=2)", "<https://a.example/?x=1&amp;y=2|docs>"),
        ("```sh\n# a **note**\na > b\n```", "```\n# a **note**\na &gt; b\n```"),
    ],
)
def test_markdown_becomes_mrkdwn(markdown, slack):
    assert to_mrkdwn(markdown) == slack


def test_only_real_tokens_outside_code_and_quotes_are_tags():
    assert tagged_ids("<@U1|old> `<@U2>` &lt;@U3&gt;\n&gt; <@U4>\n<@U5>") == ["U1", "U5"]


TRICKY = st.lists(st.sampled_from([*"<>!@&|[]()`* \n", "U1", "here", "https://a", "&lt;"]))


@given(TRICKY.map("".join))
def test_no_text_becomes_a_token_other_than_a_link(text):
    assert not re.search("<(?!https://)", to_mrkdwn(text))


@given(st.text("<>&;@ltgampU1 ").filter(lambda text: not text.startswith(">")))
def test_escaped_text_is_read_back_as_typed(text):
    assert to_markdown(escape(text), {}) == text
