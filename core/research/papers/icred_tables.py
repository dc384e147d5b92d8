"""Tables 3 to 8 of the ICRED paper, and its claims. Table 7 is human ratings."""

from collections.abc import Iterator, Mapping

from core.research.evaluation.scores import Row, Table
from core.research.papers.results import BANDS
from core.research.papers.rows import Results, count, figures, gap, measures, verdicts
from core.research.papers.tallies import Estimate

_PAPERS = ("bleu_1", "rouge_l", "length", "nouns")
_OURS = ("perplexity", "recall_at_1")
_JUDGED = ("bleu_1", "rouge_l", *_OURS)

_SYSTEMS = {
    3: {
        "fixed": "one fixed sentence",
        "echo": "echo the addressee",
        "seq2seq": "Seq2Seq",
        "persona": "persona model",
        "vhred": "VHRED",
        "icred": "ICRED",
        "icred-reseeded": "ICRED, another seed",
    },
    5: {
        "icred": "ICRED",
        "memory-none": "without addressee memory",
        "no-speaker-vector": "without speaker vector",
        "no-addressee-vector": "without addressee vector",
    },
    6: {
        "icred": "addressee memory",
        "memory-all": "all-utterance memory",
        "memory-latest": "latest memory",
        "memory-speaker": "speaker memory",
        "memory-none": "no memory",
    },
}
_TITLES = {3: "ICRED and its baselines", 5: "Ablations", 6: "Memory types"}

RUNS = {
    3: tuple(_SYSTEMS[3]),
    4: ("persona", "icred"),
    5: tuple(_SYSTEMS[5]),
    6: tuple(_SYSTEMS[6]),
    8: ("icred", "joint", "vhred"),
}
"""What each table, with its claims, is made from."""

_CLAIMS = {
    3: {
        "ICRED beats Seq2Seq": ("icred", "seq2seq"),
        "ICRED beats the persona model": ("icred", "persona"),
        "ICRED beats VHRED": ("icred", "vhred"),
        "VHRED beats Seq2Seq": ("vhred", "seq2seq"),
    },
    5: {
        "the addressee memory helps": ("icred", "memory-none"),
        "the speaker vector helps": ("icred", "no-speaker-vector"),
        "the addressee vector helps": ("icred", "no-addressee-vector"),
        "it matters more than the speaker vector": ("no-speaker-vector", "no-addressee-vector"),
        "it matters more than the memory": ("memory-none", "no-addressee-vector"),
    },
    6: {
        "addressee memory beats all-utterance memory": ("icred", "memory-all"),
        "addressee memory beats latest memory": ("icred", "memory-latest"),
        "addressee memory beats speaker memory": ("icred", "memory-speaker"),
    },
    8: {
        "a given pair beats a predicted one": ("icred", "joint"),
        "a predicted pair still beats VHRED": ("joint", "vhred"),
    },
}

_PUBLISHED = {
    "seq2seq": "8.86 / 7.62",
    "persona": "9.12 / 7.38",
    "vhred": "9.38 / 7.65",
    "icred": "10.63 / 8.73",
    "memory-none": "10.25 / 8.23",
    "no-speaker-vector": "10.13 / 8.22",
    "no-addressee-vector": "9.95 / 8.18",
    "memory-all": "10.39 / 8.78",
    "memory-latest": "10.43 / 8.40",
    "memory-speaker": "10.03 / 8.28",
    "all": "9.62 / 7.88",
    "true / true": "10.05 / 8.36",
    "true / *": "9.91 / 8.18",
    "* / true": "9.89 / 8.21",
    "false / false": "9.20 / 7.41",
}
"""The paper's BLEU and ROUGE, from its own corpus."""


def icred_tables(results: Results, numbers: list[int]) -> list[Table]:
    icred = results["icred"]
    scale = (
        f"{icred['trained_on']:,} training examples, {icred['steps']:,} steps, "
        f"{icred['parameters'] / 1e6:.1f} million parameters in ICRED, {count(icred):,} test "
        "replies"
    )
    tables = []
    for number in numbers:
        if number == 4:
            title, rows = "By the addressee's turns in training", _by_band(results)
        elif number == 8:
            title, rows = "Predicting speaker and addressee", _by_prediction(results)
        else:
            title, rows = _TITLES[number], _by_system(results, _SYSTEMS[number])
        tables.append(Table(f"table_{number}", f"Table {number}. {title}. {scale}.", rows))
    reseeded = results.get("icred-reseeded")
    noise = gap(measures(icred), measures(reseeded)) if reseeded else {}
    claims = [
        {"table": number, "claim": claim} | verdicts(difference, _JUDGED, noise)
        for number in numbers
        for claim, difference in _claims(results, number)
    ]
    title = "The paper's claims. Each figure is the first system's less the second's."
    return [*tables, Table("claims", title, claims)]


def _by_system(results: Results, systems: Mapping[str, str]) -> list[Row]:
    names = (*_PAPERS, *_OURS, "distinct_1", "distinct_2")
    return [
        {"system": label} | figures(results[run], names) | {"in_the_paper": _PUBLISHED.get(run)}
        for run, label in systems.items()
    ]


def _by_band(results: Results) -> list[Row]:
    return [
        {"turns": band, "replies": count(results[run], band), "system": _SYSTEMS[3][run]}
        | figures(results[run], _JUDGED, band)
        for band in BANDS
        for run in RUNS[4]
    ]


def _by_prediction(results: Results) -> list[Row]:
    parts = [("given", "icred", "all", _PUBLISHED["icred"])]
    for part in results["joint"]["tallies"]:
        parts.append(("* / *" if part == "all" else part, "joint", part, _PUBLISHED[part]))
    return [
        {"speaker / addressee": label, "replies": count(results[run], part)}
        | figures(results[run], (*_PAPERS, *_OURS), part)
        | {"in_the_paper": published}
        for label, run, part, published in parts
    ]


def _claims(results: Results, number: int) -> Iterator[tuple[str, dict[str, Estimate]]]:
    for claim, (better, worse) in _CLAIMS.get(number, {}).items():
        yield claim, gap(measures(results[better]), measures(results[worse]))
    if number == 4:
        sparse, *_, plentiful = (
            gap(measures(results["icred"], band), measures(results["persona"], band))
            for band in BANDS
        )
        yield "ICRED leads the persona model by more where turns are few", gap(sparse, plentiful)
    if number == 8:
        right, wrong = (measures(results["joint"], p) for p in ("true / true", "false / false"))
        yield "both right beats both wrong", gap(right, wrong)
