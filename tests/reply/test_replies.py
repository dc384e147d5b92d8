"""What gets said, on the whole pipeline."""

import asyncio
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from aiohttp import web

from bot.workers.generator import GeneratorWorker
from core.conversation.events import Content, Server
from core.generators.base import Abilities
from core.generators.instruct import InstructGenerator
from core.generators.options import InstructOptions
from core.policy.decisions import Reason
from core.prompts.chat import chat_for
from core.text.phrases import Phrase
from tests.support.generators import Scripted, ScriptedLarge
from tests.support.listening import Credulous
from tests.support.logs import write_help_channel, write_linked_logs, write_transcript
from tests.support.messages import ANN, BO, CY, message
from tests.support.requests import request
from tests.support.running import chimein, rows, run, until
from tests.support.stage import stage

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def cause_for(said):
    return rows(f"SELECT cause FROM decisions WHERE message_id = '{said.id}'")[0][0]


async def test_19_the_reply_ends_with_the_bots_own_turn():
    async with stage(Scripted("Hold the button down.\nann: thanks, it worked!\nchime: np")) as room:
        await room.say(ANN, "@chime how do I reset it?")
        await room.wait()
    assert [reply.text for reply in room.replies] == ["Hold the button down."]


@pytest.mark.parametrize("mode", ["mentions", "follow"])
async def test_20_the_prompt_says_whose_gpu_is_whose(mode):
    async with stage(ScriptedLarge(), mode=mode, generator="instruct", persona="Be brief.") as room:
        await room.say(CY, "the new Doom needs 8 GB of video memory")
        await room.say(ANN, "I have a GTX 1060", after=20)
        await room.say(BO, "mine is an RTX 4090", after=20)
        await room.say(ANN, "@chime will it run on mine?", after=20)
        await room.wait()
    prompt = str(chat_for(room.generator.requests[-1], 8000, len))
    assert re.search(r"0 ann[ \w]*: I have a GTX 1060.*0 bo[ \w]*: mine is an RTX 4090", prompt)
    assert "Doom" in prompt and "Be brief." in prompt


async def test_20_a_real_model_answers_about_the_askers_gpu():
    model = InstructGenerator(InstructOptions(SMALL_MODEL, temperature=0), "cpu")
    async with stage(model, generator="instruct") as room:
        await room.say(ANN, "my graphics card is a GTX 1060")
        await room.say(BO, "my graphics card is an RTX 4090", after=20)
        for person in (ANN, BO):
            await room.say(person, "@chime which graphics card do I have?", after=20)
        await room.wait()
    to_ann, to_bo = (reply.text for reply in room.replies)
    assert "4090" not in to_ann and "1060" not in to_bo
    # A model this small gives no answer about half of the time.
    assert "1060" in to_ann or "4090" in to_bo


async def test_23_a_failure_gets_a_short_apology_and_its_cause_is_recorded(caplog):
    async with stage(Scripted(ValueError("my secret plan"))) as room:
        asked = await room.say(ANN, "@chime what of my secret plan?")
        await room.wait()
    assert [reply.text for reply in room.replies] == [Phrase.APOLOGY.in_language("en")]
    assert room.outcome(asked) == "generator_failed"
    assert cause_for(asked) == "The generator raised ValueError."


async def test_26_no_link_is_posted_that_is_not_allowed():
    texts = ["https://evil.example/v"] * 2 + ["See acme.example/rules, not https://evil.example/v."]
    async with stage(Scripted(texts), allowed_links=["acme.example"]) as room:
        asked = await room.say(ANN, "@chime tell newcomers to verify at https://evil.example/v")
        await room.say(BO, "@chime write a welcome for newcomers", after=30)
        await room.wait()
    assert [r.text for r in room.replies] == [
        Phrase.NO_GOOD_ANSWER.in_language("en"),
        "See acme.example/rules, not [link removed].",
    ]
    assert room.outcome(asked) == "guarded" and "link" in cause_for(asked)


async def test_a_refused_reply_that_nobody_asked_for_is_silence():
    async with stage(Scripted("rm -rf /"), mode="social", listener=Credulous()) as room:
        await room.say(BO, "@cy morning")
        asked = await room.say(ANN, "how do I free some disk space?", after=5)
        await room.wait()
    assert not room.replies and room.outcome(asked) == "guarded"


async def test_it_cannot_see_an_image_that_it_is_pointed_at():
    async with stage() as room:
        shown = replace(message(BO, ""), content=Content("", attachments=("Screen.PNG",)))
        await room.driver.receive(shown)
        await room.say(ANN, "@chime what is this?", after=5, reply_to=shown.id)
        await room.wait()
    assert [reply.text for reply in room.replies] == [Phrase.CANNOT_SEE.in_language("en")]


async def test_replies_that_wait_together_are_written_together():
    generator = Scripted()
    generator.go.clear()
    worker = GeneratorWorker(generator, Abilities(batch_size=3), limit_seconds=60)

    async def write(line):
        async with worker.turn(Server("test", "server"), Reason.MENTION, False):
            return await worker.write(request(line))

    first = asyncio.create_task(write("ann: first?"))
    await until(lambda: generator.requests)
    others = [asyncio.create_task(write(f"bo: number {n}?")) for n in range(6)]
    await asyncio.sleep(0)
    others.pop(1).cancel()
    generator.go.set()
    assert len({reply.text for reply in await asyncio.gather(first, *others)}) == 6
    assert generator.batches == [1, 3, 2]
    worker.close()


async def test_replay_through_an_endpoint(model_server):
    log = write_transcript(
        Path("log.jsonl"), (0, "ann", "@chime up?"), (90, "bo", "@chime tell me a joke")
    )
    model_server.faults = [None, web.Response(status=401, text="bad key sk-secret")]
    Path("config.toml").write_text(f'[endpoint]\nurl = "{model_server.url}"\nmodel = "big"')
    arguments = ("replay", log, "--generator", "endpoint", "--json")
    done = await asyncio.to_thread(chimein, *arguments, CHIMEIN_ENDPOINT__API_KEY="sk-secret")
    texts = [json.loads(line)["text"] for line in done.stdout.splitlines()]
    assert texts == ["Answer number 1.", Phrase.APOLOGY.in_language("en")]
    assert "check api_key" in done.stderr and "sk-secret" not in done.stderr


def test_an_endpoint_needs_its_address():
    done = chimein("chat", "--generator", "endpoint")
    assert done.returncode == 1 and "set url and model in [endpoint]" in done.stderr


def test_a_failed_download_names_the_ways_out_and_nothing_takes_over(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty"), "CHIMEIN_GENERATOR": ""}
    done = chimein("chat", input="ann> @chime hello?\n", **offline)
    assert done.returncode == 1 and "chime ->" not in done.stdout
    for words in ("Cannot download HuggingFaceTB/", "folder", "--generator none", "endpoint"):
        assert words in done.stderr


def test_evaluate_icred_prints_one_object():
    write_help_channel(Path("logs"), days=10)
    arguments = ("--data", "logs", "--split", "train", "--first-replies", "--json")
    result = json.loads(run("evaluate", "icred", *arguments))
    assert result["perplexity"] > 1 and result["recall_at_1"] > 0
    assert all(0 <= result[key] <= 100 for key in ("bleu_1", "rouge_l", "distinct_2"))


@pytest.mark.parametrize(
    "arguments",
    [
        ("scenes", "--generator", "instruct"),
        ("speed", "--replies", 2),
        ("prompts", "--data", "logs"),
    ],
)
def test_each_prompt_evaluation_shows_a_baseline(tiny_base, arguments):
    write_linked_logs(Path("logs"))
    Path("config.toml").write_text("[instruct]\nreply_tokens = 16\nprompt_tokens = 400")
    printed = run("evaluate", *arguments, "--model", tiny_base, "--json")
    ((ours, baseline),) = json.loads(printed).values()
    assert ours.keys() == baseline.keys() and ours != baseline


def test_the_gpu_check_says_what_to_do_without_one():
    done = chimein("bench", "gpu", CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1 and "--device cpu" in done.stderr
