"""Getting a pretrained model's files: from a folder, the cache, or the Hugging Face hub."""

import json
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from huggingface_hub import constants, hf_hub_download, snapshot_download
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError
from tqdm import tqdm

from core.errors import ChimeinError
from core.progress import PROGRESS

_log = logging.getLogger(PROGRESS)

_FILES = ("*.json", "*.jinja", "model*.safetensors", "*.model", "merges.txt", "vocab.txt")
_PINNED = {
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "HuggingFaceTB/SmolLM2-135M": "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
}
"""The default models, as they were measured. Any other comes from its main branch."""
_INDEX = "model.safetensors.index.json"
_WORTH_SHOWING = 10**7


class DownloadError(ChimeinError):
    """The caller knows what else the user could do, and adds it."""


def model_folder(name: str) -> Path:
    """A model that is already in the cache is used as it is, with no call to the hub."""
    if folder := _on_disk(name):
        return folder
    with _explained(name):
        files = _listing(name)
        _log.info("Downloading %s (%s, once) into %s.", name, _total(files), constants.HF_HUB_CACHE)
        paths = [
            hf_hub_download(name, file.filename, revision=_PINNED.get(name), tqdm_class=_Progress)
            for file in files
        ]
    return Path(paths[-1]).parent


def download_size(name: str) -> str | None:
    """In words, or None if the model is here already."""
    with _explained(name):
        return None if _on_disk(name) else _total(_listing(name))


def _on_disk(name: str) -> Path | None:
    if (folder := Path(os.path.expanduser(name))).is_dir():  # noqa: PTH111 (it never raises)
        return folder
    if name.startswith((".", "~")) or folder.is_absolute() or name.count("/") > 1:
        raise DownloadError(f"There is no model folder at {name}; check the path.")
    with suppress(OSError, ValueError):
        revision = _PINNED.get(name)
        config = hf_hub_download(name, "config.json", revision=revision, local_files_only=True)
        cached = Path(config).parent
        return cached if _has_weights(cached) else None
    return None


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except ChimeinError:
        raise
    except Exception as error:  # The hub client lets its HTTP library's errors through.
        raise DownloadError(f"Cannot download {name}: {_cause(error)}.") from error


def _has_weights(folder: Path) -> bool:
    """Weights are fetched last, so a folder that has them all is complete."""
    if (folder / _INDEX).is_file():
        shards = json.loads((folder / _INDEX).read_text())["weight_map"].values()
        return all((folder / shard).is_file() for shard in shards)
    return (folder / "model.safetensors").is_file()


def _listing(name: str) -> list[Any]:
    listed: Sequence[Any] = snapshot_download(
        name,
        revision=_PINNED.get(name),
        allow_patterns=list(_FILES),
        ignore_patterns="*/*",
        dry_run=True,
        tqdm_class=_Progress,
    )
    files = sorted(listed, key=lambda file: file.filename.endswith(".safetensors"))
    if not any(fnmatch(file.filename, "*.safetensors") for file in files):
        raise DownloadError(f"{name} has no safetensors weights; choose a model that has.")
    return files


def _total(files: Sequence[Any]) -> str:
    return _size(sum(file.file_size for file in files if file.will_download))


def _cause(error: BaseException) -> str:
    causes = (error, error.__cause__)
    if any(isinstance(cause, GatedRepoError) for cause in causes):
        return "it is gated; accept its terms on huggingface.co and set HF_TOKEN"
    if any(isinstance(cause, RepositoryNotFoundError) for cause in causes):
        return "the hub has no such model and there is no such folder; check the name"
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.strerror}; mend {constants.HF_HUB_CACHE}, or set HF_HOME to another folder"
    return "huggingface.co did not serve it; check the name and the network, and try again"


def _size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


class _Progress(tqdm):  # type: ignore[misc]
    """For large files only: a bar on a terminal, and elsewhere a line at each tenth."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._whole, self._done = options.get("total") or 0, options.get("initial") or 0
        options["disable"] = self._whole < _WORTH_SHOWING or not sys.stderr.isatty()
        options.pop("name", None)
        super().__init__(*arguments, **options)

    def update(self, n: float | None = 1) -> None:
        super().update(n)
        before, self._done = self._done, self._done + (n or 0)
        in_lines = self.disable and self._whole >= _WORTH_SHOWING
        if in_lines and 10 * self._done // self._whole > 10 * before // self._whole:
            _log.info("Downloaded %s of %s.", _size(self._done), _size(self._whole))
