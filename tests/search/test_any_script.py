"""One search for documents and messages, in any script and as things were typed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.generators.base import NoGenerator
from core.search.terms import terms_in
from tests.support.history import bury, command, quoting
from tests.support.messages import ANN, BO, CY
from tests.support.sources import helping, manual

CHINESE = """# 常见问题

## 如何修改密码？

打开设置，选择安全，然后输入新的密码。

## 如何注销账号？

请发邮件给客服，我们会在七天内删除你的全部数据。

## 可以开发票吗？

可以。在订单页面填写公司名称和税号。
"""
ENGLISH = """# Account

## Changing your password

Open Settings, choose Security, and type a new password.

## Closing your account

Write to support, and all your data is deleted within seven days.

## Invoices

Give your company's name and tax number on the page of the order.
"""


@pytest.mark.parametrize(
    ("document", "question", "first"),
    [
        (CHINESE, "怎么删除我的账户？", "七天内"),
        (CHINESE, "how do I delete my account?", "七天内"),
        (ENGLISH, "アカウントを削除するにはどうすればいいですか？", "seven days"),
        (ENGLISH, "как получить счёт для моей компании?", "tax number"),
    ],
)
async def test_a_question_finds_its_section_in_either_language(document, question, first):
    async with helping(NoGenerator(), docs=manual(faq=document)) as room:
        text = (await room.ask(ANN, question)).text
    assert first in next(line for line in text.splitlines() if line.lstrip().startswith(">"))


@pytest.mark.parametrize(
    ("said", "question"),
    [
        ("我订了周五晚上七点的餐厅", "谁订了餐厅？"),
        ("来週の会議は大阪でやります", "会議はどこでやるんだっけ？"),
        ("회식은 강남에서 하기로 했어요", "회식 어디서 하기로 했지?"),
    ],
)
async def test_the_past_is_found_in_scripts_that_part_no_words(said, question):
    async with quoting() as s:
        await s.say(BO, said)
        await bury(s, 20)
        assert said in (await s.ask(ANN, question)).text


@pytest.mark.parametrize(
    ("wanted", "other", "typed"),
    [
        ("the plugin is written in C++", "the plugin is written in C#", "C++"),
        ("the plugin is written in C#", "the plugin is written in C", "C#"),
        ("we shipped 2.1.4 today", "we shipped 2.4.1 today", "2.1.4"),
        ("pass --frozen to it", "the lake is frozen over", "--frozen"),
        ("see you at the Café Müller", "see you at the station", "cafe muller"),
    ],
)
async def test_symbols_count_and_accents_do_not(wanted, other, typed):
    async with quoting() as s:
        await s.say(BO, wanted)
        await s.say(CY, other, 7200)
        before, found, _ = (await command(s, f"search {typed}")).partition(wanted.split()[-1])
    assert found and "cy" not in before


@given(st.text())
def test_any_text_has_the_same_terms_in_capitals_of_ascii(text):
    shouted = "".join(each.upper() if each.isascii() else each for each in text)
    assert terms_in(shouted) == terms_in(text)


async def test_a_quotation_keeps_a_spoiler_hidden():
    async with quoting() as s:
        await s.say(BO, "the finale was wild, ||the butler poisoned the duke|| and I loved it")
        asked = (await s.ask(ANN, "what did bo say about the finale?")).text
        for text in (asked, await command(s, "search finale")):
            assert "finale was wild" in text and "butler" not in text
