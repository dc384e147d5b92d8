"""The names of an export's channels, and which of them were asked for."""

from collections.abc import Iterable


class ChannelNames:
    def __init__(self, wanted: Iterable[str] = ()) -> None:
        self.wanted = {_folded(name): name for name in wanted}
        self._labels: dict[tuple[str, str], str] = {}
        self._aliases: dict[str, set[str]] = {}

    def label(self, name: str, key: str = "") -> str:
        """What to call a channel. The second of one name has its id added."""
        if (name, key) not in self._labels:
            label = self._labels[name, key] = f"{name} ({key})" if name in self._aliases else name
            self._aliases[label] = {_folded(label), _folded(name), _folded(key or name)}
        return self._labels[name, key]

    def admits(self, label: str) -> bool:
        aliases = self._aliases.setdefault(label, {_folded(label)}) if self.wanted else ()
        return not self.wanted or not self.wanted.keys().isdisjoint(aliases)

    @property
    def seen(self) -> list[str]:
        return sorted(self._aliases)

    @property
    def unknown(self) -> list[str]:
        known = set().union(*self._aliases.values())
        return [name for folded, name in self.wanted.items() if folded not in known]


def _folded(name: str) -> str:
    return name.strip().lstrip("#").casefold()
