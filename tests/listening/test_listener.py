import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from core.conversation.events import Content, Deletion, Edit, Person
from core.errors import ChimeinError
from core.listening.english import torch_network
from core.listening.following import follow
from core.listening.inference import onnx_network
from core.listening.listener import Listener
from core.listening.network import ListenerNetwork, ListenerShape
from core.listening.purposes import Purpose
from core.listening.tracks import track_of
from core.research.corpus.labelled import wordings_of
from core.research.training.exporting import network_graph
from tests.support.listening import assert_same, shipped_listener, talk
from tests.support.messages import ANN, BO, CY, ROOM, at, message
from tests.support.running import ROOT, environment

RELEASED = ROOT / "tests/released/733cd59/listener.safetensors"
THREAD = replace(ROOM, thread="0")


def read(events):
    return [reading for _, reading in follow(events, shipped_listener())]


def test_many_at_once_give_what_one_at_a_time_does():
    said = [m for m, _ in follow(talk(200), shipped_listener())]
    listener = shipped_listener()
    assert_same([listener.hear([each])[0] for each in said], shipped_listener().hear(said))


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 70))
def test_readings_are_consistent_and_do_not_change_with_what_follows(seed, cut):
    said = talk(70, seed, spaces=(ROOM, THREAD, replace(ROOM, channel="other")))
    heard = list(follow(said, shipped_listener()))
    assert_same(read(said[:cut]), [reading for _, reading in heard[:cut]])
    earlier = {}
    for each, reading in heard:
        assert 0 <= reading.confidence <= 1.001 and sum(reading.links.values()) <= 1.001
        if each.addressees:
            assert (reading.addressee, reading.confidence) == (each.addressees[0], 1)
        if each.reply_to:
            assert reading.reply_to == each.reply_to
        elif reading.reply_to:
            parent, its = earlier[reading.reply_to]
            assert parent.space == each.space or parent.id == each.space.thread
            inherited = its.addressee if parent.author == each.author else parent.author
            assert each.addressees or reading.addressee == inherited
        earlier[each.id] = (each, reading)


def test_two_interleaved_conversations_are_told_apart():
    dee = Person("dee", "dee")
    readings = read(
        message(*line)
        for line in [
            (ANN, "my printer only prints blank pages, can anyone help?", 0),
            (BO, "how do I undo my last git commit?", 10),
            (CY, "ann: is the printer low on ink?", 30),
            (dee, "bo: use git reset on the commit", 35),
            (ANN, "no, the ink is new", 50),
            (BO, "does the reset keep my changes?", 60),
        ]
    )
    assert [reading.addressee for reading in readings] == [None, None, ANN, BO, CY, dee]
    assert [r.conversation for r in readings] == [r.conversation for r in readings[:2]] * 3
    assert max(readings[-1].responders, key=readings[-1].responders.get) == dee


def test_in_a_slow_room_a_late_answer_is_an_answer_and_a_new_question_is_not():
    readings = read(
        [
            message(ANN, "does anyone know how to export the dashboard as a pdf?", 0),
            message(BO, "you can export it from the share menu", 3600),
            message(ANN, "found it, thanks!", 5400),
            message(CY, "Hi all, is there a way to change my account's email address?", 9000),
        ]
    )
    assert [reading.addressee for reading in readings] == [None, ANN, BO, None]


def test_names_do_not_matter():
    def named(first, second):
        one, two = Person("1", first), Person("2", second)
        lines = [(one, "is it down?"), (two, f"{first}: yes"), (one, f"so {second} told me")]
        return read(message(*line, 9 * n, id=str(n)) for n, line in enumerate(lines))

    assert_same(named("quillon", "marzipan"), named("Printer", "wifi_99"))


def test_a_deleted_message_is_no_candidate_and_an_edited_one_is_read_anew():
    question = message(ANN, "how do I export the dashboard?", id="q")
    answer = message(BO, "export it from the share menu", 30)
    assert read([question, answer])[-1].reply_to == "q"
    assert read([question, Deletion(ROOM, "q", at(9)), answer])[-1].links == {}
    edited = read([question, Edit(ROOM, "q", at(9), Content("good night all")), answer])[-1]
    assert edited.links.get("q", 0) < read([question, answer])[-1].links["q"]


def test_the_first_releases_weights_still_listen_and_know_only_english():
    listener = Listener.load(RELEASED)
    lines = [
        (ANN, "does anyone know how to export the dashboard as a pdf?", 0),
        (BO, "you can export it from the share menu", 60),
        (ANN, "found it, thanks!", 90),
        *[(CY, "Weiß jemand, wie ich meine Adresse ändern kann?", 9000)] * 4,
    ]
    readings = [r for _, r in follow((message(*line) for line in lines), listener)]
    assert [reading.addressee for reading in readings[:3]] == [None, ANN, BO]
    assert readings[2].purposes[Purpose.THANKS] > 0.5
    assert readings[2].is_trusted and not readings[-1].is_trusted


def test_a_missing_encoder_is_explained(tmp_path):
    with pytest.raises(ChimeinError, match=r"Cannot read the sentence encoder.*tokenizer.json"):
        Listener.load(RELEASED, encoder=tmp_path)


def test_the_exported_network_gives_what_torch_does():
    torch.manual_seed(0)
    listener, said = shipped_listener(), [m for m, _ in follow(talk(70), shipped_listener())]
    lines = [listener.encoder.read(w) for w in wordings_of(said, listener.encoder.rank)]
    track = track_of(said, lines, listener.encoder.rank)
    network = ListenerNetwork(ListenerShape(len(lines[0].meaning), reads_traits=True)).eval()
    exported = onnx_network(network_graph(network, track))
    one, other = (Listener(n, listener.encoder, 1) for n in (exported, torch_network(network)))
    assert_same(one.hear(said), other.hear(said))


def test_listening_needs_no_torch():
    program = (
        "import sys; from bot.cli.app import app\n"
        "app(['replay', '--generator', 'none'], standalone_mode=False)\n"
        "assert 'onnxruntime' in sys.modules and 'torch' not in sys.modules"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment(), capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr


@settings(max_examples=60)
@given(st.text(max_size=900), st.text(min_size=1, max_size=8))
def test_any_text_under_any_name_gives_chances(text, name):
    (reading,) = shipped_listener().hear([message(ANN, f"{name} {text}")], me=[Person("me", name)])
    assert set(reading.purposes) == set(Purpose)
    assert all(0 <= chance <= 1.001 for chance in (*reading.purposes.values(), reading.confidence))


def test_the_end_of_a_long_line_is_read_and_so_are_emoji():
    purposes = shipped_listener().purposes
    log = "kernel: usb 1-2 new device found, idVendor 8087 " * 30
    assert (
        purposes(f"{log} thanks a lot everyone")[Purpose.THANKS] > 3 * purposes(log)[Purpose.THANKS]
    )
    assert purposes("🙏")[Purpose.THANKS] > 0.5 > purposes("😂")[Purpose.THANKS]
