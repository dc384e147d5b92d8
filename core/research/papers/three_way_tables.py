"""Table 1 of the three-way paper, its claims, and the question that it leaves open."""

from core.research.evaluation.scores import Row, Table
from core.research.papers.rows import Results, count, figures, gap, measures, verdicts
from core.research.training.presets import THREE_WAY_MODELS
from core.text.tidying import tidy

_MEASURES = ("perplexity", "bleu_1", "rouge_l", "length", "distinct_2")
_PUBLISHED = dict(
    zip("ABCDEFGH", (18.694, 13.454, 31.352, 9.423, 23.972, 17.278, 6.983, 8.524), strict=True)
)
_CLAIMS = {
    "attention lowers perplexity": ("FA", "DB", "GH", "EC"),
    "a larger size lowers it": ("BA", "HB", "DF", "GD"),
    "one layer has a lower one than three": ("BC", "DE"),
}
_SPEAKERS = {"PERSONA-CHAT": "F", "chat among many": "group-F"}


def three_way_tables(results: Results) -> list[Table]:
    rows = [
        {"model": model, "attention": "yes" if attention else "no", "size": size, "layers": layers}
        | figures(results[model], _MEASURES)
        | {"in_the_paper": _PUBLISHED[model]}
        for model, (attention, size, layers) in THREE_WAY_MODELS.items()
    ]
    claims = [
        {"claim": claim, "models": " less ".join(pair)} | _compared(results, *pair)
        for claim, pairs in _CLAIMS.items()
        for pair in map(tuple, pairs)
    ]
    told = [
        {"corpus": corpus, "scale": _scale(results, run)}
        | {"not_told": figures(results[run], ["perplexity"])["perplexity"]}
        | {"told": figures(results[f"{run}-speakers"], ["perplexity"])["perplexity"]}
        | {"it_helps": _compared(results, f"{run}-speakers", run)["perplexity"]}
        for corpus, run in _SPEAKERS.items()
        if run in results
    ]
    steps = sorted({step for model in THREE_WAY_MODELS for step, _ in results[model]["curve"]})
    curves = [
        {"step": step} | {m: dict(results[m]["curve"]).get(step) for m in THREE_WAY_MODELS}
        for step in steps
    ]
    tables = [
        Table("table_1", f"Table 1. Models A to H. {_scale(results, 'A')}.", rows),
        Table("three_way_claims", "The paper's claims.", claims),
        Table("curves", "Dev perplexity per word piece, during training.", curves),
        Table("speakers", "Perplexity of model F when told who spoke each word.", told),
    ]
    if replies := _replies(results):
        tables.append(Table("replies", "Replies to the given dialogues.", replies))
    return tables


def _compared(results: Results, better: str, worse: str) -> Row:
    return verdicts(gap(measures(results[better]), measures(results[worse])), ["perplexity"], {})


def _scale(results: Results, run: str) -> str:
    result = results[run]
    return (
        f"{result['trained_on']:,} training examples, {result['steps']:,} steps, "
        f"{count(result):,} test replies"
    )


def _replies(results: Results) -> list[Row]:
    return [
        {"model": model}
        | {f"dialogue_{n}": tidy(text) for n, text in enumerate(results[model]["replies"], 1)}
        for model in THREE_WAY_MODELS
        if "replies" in results[model]
    ]
