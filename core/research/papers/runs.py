"""Every training run that a table needs, by name."""

from dataclasses import replace

from core.networks.shapes import Memory, System
from core.research.training.presets import (
    THREE_WAY_MODELS,
    Preset,
    Recipe,
    recipe_for,
    three_way_recipe,
)

THREE_WAY_EPOCHS = 2
"""The paper has ten, on 22 times the data. Two keep its largest model near 20 minutes."""
_GROUP_EXAMPLES = 30_000


def icred_runs(preset: Preset) -> dict[str, Recipe]:
    icred = recipe_for(System.ICRED, preset)
    baselines = (System.SEQ2SEQ, System.PERSONA, System.VHRED)
    others = (memory for memory in Memory if memory is not Memory.ADDRESSEE)
    return {
        "icred": icred,
        **{system.value: recipe_for(system, preset) for system in baselines},
        "no-speaker-vector": icred.varied(speaker_vector=False),
        "no-addressee-vector": icred.varied(addressee_vector=False),
        **{f"memory-{memory}": icred.varied(memory=memory) for memory in others},
        "joint": icred.varied(joint=True),
        "icred-reseeded": replace(icred, schedule=replace(icred.schedule, seed=1)),
    }


def three_way_runs(epochs: int = THREE_WAY_EPOCHS) -> dict[str, Recipe]:
    runs = {model: _for_epochs(three_way_recipe(model), epochs) for model in THREE_WAY_MODELS}
    return runs | {"F-speakers": runs["F"].varied(speakers=True)}


def group_runs() -> dict[str, Recipe]:
    """Model F on chat among many people, where who spoke does not follow from the order."""
    recipe = replace(_for_epochs(three_way_recipe("F"), 1), examples=_GROUP_EXAMPLES)
    return {"group-F": recipe, "group-F-speakers": recipe.varied(speakers=True)}


def _for_epochs(recipe: Recipe, epochs: int) -> Recipe:
    return replace(recipe, schedule=replace(recipe.schedule, epochs=epochs))
