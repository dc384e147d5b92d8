"""The ICRED paper's count of nouns."""

from collections.abc import Sequence

from core.errors import MissingExtraError


def count_nouns(tokens: Sequence[str]) -> int:
    """By TextBlob's Penn Treebank tagger, which unlike the paper's NLTK needs no download."""
    try:
        from textblob.en import tag
    except ImportError as error:
        raise MissingExtraError("Counting nouns", "research") from error
    tagged = tag(" ".join(tokens), tokenize=False) if tokens else []
    return sum(kind.startswith("NN") and any(map(str.isalpha, word)) for word, kind in tagged)
