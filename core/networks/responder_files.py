"""Making, saving and loading the papers' networks, each with its vocabulary."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from core.networks.baselines import Persona, Seq2Seq, Vhred
from core.networks.checkpoint import Checkpoint, halved, load_network, save_checkpoint
from core.networks.icred import Icred, JointIcred
from core.networks.responder import Responder
from core.networks.shapes import IcredShape, PersonaShape, Sizes, System, ThreeWayShape
from core.networks.three_way import ThreeWay
from core.text.vocabulary import Vocabulary

SHIPPED = Path(__file__).parents[1] / "weights" / "icred-small.safetensors"


class Trained(NamedTuple):
    model: Responder[Any]
    vocabulary: Vocabulary
    training: Mapping[str, Any]


def build(system: str, shape: Mapping[str, Any]) -> Responder[Any]:
    match System(system):
        case System.ICRED:
            return (JointIcred if shape.get("joint") else Icred)(IcredShape(**shape))
        case System.SEQ2SEQ:
            return Seq2Seq(Sizes(**shape))
        case System.PERSONA:
            return Persona(PersonaShape(**shape))
        case System.VHRED:
            return Vhred(Sizes(**shape))
        case System.THREE_WAY:
            return ThreeWay(ThreeWayShape(**shape))


def save_responder(path: Path, system: System, trained: Trained) -> None:
    details = {
        "shape": asdict(trained.model.shape),
        "vocabulary": trained.vocabulary.to_json(),
        "training": trained.training,
    }
    save_checkpoint(path, system, Checkpoint(halved(trained.model.state_dict()), details))


def load_responder(path: Path, *systems: System) -> Trained:
    """A network of one of the `systems`, or of any if none is named."""
    model, details = load_network(path, systems or tuple(System), build)
    return Trained(model, Vocabulary.from_json(details["vocabulary"]), details["training"])
