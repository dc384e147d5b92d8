"""What the bot answers from in one channel, and what a question would find there."""

from dataclasses import asdict

from bot.commands.answers import readable_answers
from bot.commands.call import Call
from bot.commands.dispatch import run_named
from bot.commands.sources import answers_here, results_for, sources_here
from bot.console.requests import Asking, in_channel
from bot.pages.views import View
from core.answering.source_quotes import label_of
from core.sources.answers import Standing
from core.text.excerpts import shortened
from storage.documents.reading import LARGEST_UPLOAD

_RESULTS_SHOWN = 8


async def sources(call: Call, asking: Asking) -> View:
    there = await in_channel(call, asking.channel)
    answers = await readable_answers(call)
    answers.sort(key=lambda each: (each.standing is not Standing.SUGGESTED, -each.number))
    shown = [
        {
            "number": each.number,
            "question": each.question,
            "text": each.text,
            "author": each.post.author.name,
            "place": await call.name_of(each.post.space.channel) if each.post.id else "",
            "isSuggested": each.standing is Standing.SUGGESTED,
        }
        for each in answers[asking.rows]
    ]
    return {
        "sources": [asdict(each) for each in await sources_here(there)],
        "fromChat": (await answers_here(there))[0],
        "answers": {"count": len(answers), "items": shown},
        "largestFile": LARGEST_UPLOAD,
    }


async def trial(call: Call, asking: Asking) -> View:
    there = await in_channel(call, asking.channel)
    reply = await run_named(there, "sources try", {"question": asking.text})
    found = [] if reply.is_refusal else (await results_for(there, asking.text))[1]
    results = [
        {
            "source": label_of(each.found),
            "text": shortened(each.found.text, 300),
            "chance": round(100 * each.chance),
        }
        for each in found[:_RESULTS_SHOWN]
    ]
    return {"text": reply.text, "results": results}
