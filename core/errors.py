"""Failures that a person can mend."""


class ChimeinError(Exception):
    """A failure whose message names the cause and the cure, fit to print as it is."""


class CheckpointError(ChimeinError):
    """Weights are missing, damaged, or belong to another model."""


class CorpusError(ChimeinError):
    """A corpus is missing, damaged or too small to use."""


class GeneratorError(ChimeinError):
    """A reply could not be written. The message never quotes a member, so it may be stored."""


class OutOfMemory(GeneratorError):
    """A smaller batch may fit."""


class MissingExtraError(ChimeinError):
    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(
            f'{purpose} needs more packages; in the clone: .venv/bin/pip install -e ".[{extra}]"'
        )
