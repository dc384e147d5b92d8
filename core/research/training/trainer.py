"""The training loop: seeded, resumable to the step, with early stopping on a dev score."""

import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import torch
from torch import Tensor, nn

from core.errors import ChimeinError
from core.networks.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from core.networks.device import inference_dtype
from core.research.training.schedule import Schedule

B = TypeVar("B")

_STATE_KIND = "training-state"
_SAVE_EVERY_SECONDS = 60


class Task(Protocol[B]):
    """What one network supplies to the trainer."""

    @property
    def model(self) -> nn.Module: ...

    @property
    def identity(self) -> Mapping[str, Any]:
        """Settings and a digest of the data. A run resumes only while these are unchanged."""

    def batches(self, shuffler: random.Random) -> Sequence[B]:
        """One epoch. Its length is the same for every shuffler."""

    def loss(self, batch: B) -> Tensor: ...

    def dev_score(self) -> float:
        """Lower is better."""

    def save(self, history: "History") -> None:
        """Write the model as it stands, which is the best so far."""


@dataclass
class History:
    step: int = 0
    steps: int = 0
    seconds: float = 0.0
    checks: list[tuple[int, float]] = field(default_factory=list)
    """(step, dev score)"""

    @property
    def best(self) -> float:
        return min((score for _, score in self.checks), default=math.inf)

    @property
    def checks_since_best(self) -> int:
        scores = [score for _, score in self.checks]
        return len(scores) - 1 - scores.index(self.best) if scores else 0


class Trainer(Generic[B]):
    def __init__(self, task: Task[B], schedule: Schedule, folder: Path) -> None:
        """Picks up the run in `folder` if there is one."""
        self._task = task
        self._schedule = schedule
        self._path = folder / "state.safetensors"
        self._identity = {**task.identity, **asdict(schedule)}
        parameters = [p for p in task.model.parameters() if p.requires_grad]
        self._device = parameters[0].device
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p.dim() > 1]},
            {"params": [p for p in parameters if p.dim() <= 1], "weight_decay": 0.0},
        ]
        self._optimizer = torch.optim.AdamW(
            groups,
            betas=(0.9, 0.98),
            weight_decay=schedule.weight_decay,
            fused=True,
        )
        self._mixed = self._device.type == "cuda"
        self._low_precision = inference_dtype(self._device) if self._mixed else torch.bfloat16
        self._scaler = torch.GradScaler(enabled=self._low_precision is torch.float16)
        self._epoch_steps = len(task.batches(random.Random(0)))
        self.history = History(steps=self._epoch_steps * schedule.epochs)
        if self._path.exists():
            self._restore()

    @property
    def finished(self) -> bool:
        history = self.history
        return history.step >= history.steps or history.checks_since_best >= self._schedule.patience

    def run(
        self,
        report: Callable[[History, float], None] = lambda history, loss: None,
        should_pause: Callable[[], bool] = lambda: False,
    ) -> History:
        """Train until finished, or until `should_pause`. `report` is told of every step."""
        history, schedule = self.history, self._schedule
        check_every = max(self._epoch_steps // schedule.checks_per_epoch, 1)
        saved_at = history.seconds
        batches: Sequence[B] = ()
        while not self.finished and not should_pause():
            started = time.monotonic()
            epoch, position = divmod(history.step, self._epoch_steps)
            if position == 0 or not batches:
                batches = self._task.batches(random.Random(f"{schedule.seed}/{epoch}"))
            loss = self._step(batches[position])
            if history.step % check_every == 0 or history.step == history.steps:
                self._check()
            history.seconds += time.monotonic() - started
            if history.seconds - saved_at > _SAVE_EVERY_SECONDS:
                self._save()
                saved_at = history.seconds
            report(history, loss)
        self._save()
        return history

    def _step(self, batch: B) -> float:
        history, model = self.history, self._task.model
        # Seeding each step makes dropout the same whether or not the run was interrupted.
        torch.manual_seed(self._schedule.seed * 1_000_003 + history.step)
        for group in self._optimizer.param_groups:
            group["lr"] = self._schedule.learning_rate * _rate_factor(history.step, history.steps)
        model.train()
        with torch.autocast(self._device.type, self._low_precision, enabled=self._mixed):
            loss = self._task.loss(batch)
        if not loss.isfinite():
            raise ChimeinError(
                f"Training diverged at step {history.step}; start again with a lower learning rate."
            )
        self._optimizer.zero_grad()
        self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        self._scaler.unscale_(self._optimizer)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        history.step += 1
        return loss.item()

    def _check(self) -> None:
        self._task.model.eval()
        with torch.no_grad():
            self.history.checks.append((self.history.step, self._task.dev_score()))
            if self.history.checks_since_best == 0:
                self._task.save(self.history)

    def _save(self) -> None:
        """Frozen parameters are left out: they may be a whole pretrained model."""
        model = self._task.model
        named = model.named_parameters(remove_duplicate=False)
        frozen = {name for name, parameter in named if not parameter.requires_grad}
        tensors = {f"model/{n}": t for n, t in model.state_dict().items() if n not in frozen}
        for index, moments in self._optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": tensor for name, tensor in moments.items()}
        details = {"identity": self._identity, "history": asdict(self.history)}
        save_checkpoint(self._path, _STATE_KIND, Checkpoint(tensors, details))

    def _restore(self) -> None:
        checkpoint = load_checkpoint(self._path, _STATE_KIND)
        before = checkpoint.details["identity"]
        if changed := [key for key, value in self._identity.items() if before.get(key) != value]:
            raise ChimeinError(
                f"{self._path.parent} holds a run with different {', '.join(changed)}; "
                "repeat its options to resume it, or choose another --out folder."
            )
        parts: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in checkpoint.tensors.items():
            owner, name = key.split("/", 1)
            parts[owner][name] = tensor.clone()
        self._task.model.load_state_dict(parts.pop("model"), strict=False)
        moments = {int(index): part for index, part in parts.items()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})
        self.history = History(**checkpoint.details["history"])


def _rate_factor(step: int, steps: int) -> float:
    """Warm up over the first 2% of the run, hold, and fall to zero over the last 60%."""
    return min((step + 1) / max(0.02 * steps, 1), 1.0, (steps - step) / (0.6 * steps))
