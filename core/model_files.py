"""One file of a search encoder, at a pinned revision, from the cache or the Hugging Face hub."""

import logging
from dataclasses import dataclass
from pathlib import Path

from core.errors import ChimeinError
from core.progress import PROGRESS

_log = logging.getLogger(PROGRESS)


@dataclass(frozen=True)
class ModelFiles:
    title: str
    model: str
    revision: str
    names: tuple[str, ...]
    megabytes: int
    other_way: str
    """What an operator can do who cannot reach the hub."""

    def paths(self, folder: Path | None) -> list[Path]:
        """`folder` holds a copy of them."""
        return [folder / name if folder else self._fetched(name) for name in self.names]

    def unreadable_in(self, folder: Path) -> ChimeinError:
        return ChimeinError(
            f"Cannot read the {self.title} in {folder}; put {' and '.join(self.names)} from "
            f"huggingface.co/{self.model} there."
        )

    def _fetched(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if isinstance(
            held := try_to_load_from_cache(self.model, name, revision=self.revision), str
        ):
            return Path(held)
        if name == self.names[0]:
            _log.info(
                "Downloading the %s, %s (%d MB, once).", self.title, self.model, self.megabytes
            )
        try:
            return Path(hf_hub_download(self.model, name, revision=self.revision))
        except Exception as error:  # The hub client lets its HTTP library's errors through.
            raise ChimeinError(
                f"Cannot download the {self.title} {self.model}; check that huggingface.co can be "
                f"reached, or {self.other_way}."
            ) from error
