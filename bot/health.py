"""How the process is doing: its state, and its metrics, which name no server or person."""

from enum import StrEnum

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (
    0.005,
    0.01,
    0.015,
    0.02,
    0.03,
    0.05,
    0.075,
    0.1,
    0.15,
    0.25,
    0.5,
    1,
    2.5,
    5,
    10,
    30,
    120,
)


class ConnectionState(StrEnum):
    CONNECTING = "connecting"
    CONNECTED = "connected"
    STANDING_BY = "standing by"
    FAILED = "failed"


class Health:
    def __init__(self) -> None:
        self.links: dict[str, ConnectionState] = {}
        """By the name of each shard and workspace."""
        self.have_been_up: set[str] = set()
        self.without_database: set[str] = set()
        """The connections that are holding events until it is back."""
        self.is_reading_documents = False
        self.clock_skews: dict[str, float] = {}
        """By connection, how many seconds this host's clock is ahead of the platform's."""
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"chimein_{name}", about, labels, registry=registry)

        def seconds(name: str, about: str, *labels: str) -> Histogram:
            return Histogram(
                f"chimein_{name}_seconds", about, labels, registry=registry, buckets=_SECONDS
            )

        self.decisions = counter("decisions", "Decisions recorded.", "outcome")
        self.shed = counter("shed", "Work given up under load.", "kind")
        self.tokens = counter("endpoint_tokens", "Tokens used at the endpoint.")
        self.failures = counter(
            "connection_failures", "Times that it ended by a fault.", "connection"
        )
        self.deciding = seconds(
            "decision", "From a message's own time until its decision is stored."
        )
        self.writing = seconds("writing", "From a reply's turn until it is written.", "generator")
        self.lag = seconds("loop_lag", "How late the event loop runs.", "generating")
        self.queued = Gauge("chimein_queued", "Waiting just now.", ["queue"], registry=registry)
        self._connected = Gauge(
            "chimein_connected", "1 if it is.", ["connection"], registry=registry
        )
        self._skew = Gauge(
            "chimein_clock_skew_seconds",
            "How far this host's clock is ahead of the platform's.",
            ["connection"],
            registry=registry,
        )
        up = Gauge("chimein_database_up", "0 while it cannot be written.", registry=registry)
        up.set_function(lambda: not self.without_database)
        for kind in ("listening", "message", "reply"):
            self.shed.labels(kind)

    def note(self, name: str, link: ConnectionState) -> None:
        self.links[name] = link
        if link is ConnectionState.CONNECTED:
            self.have_been_up.add(name)
        self._connected.labels(name).set(link is ConnectionState.CONNECTED)

    def note_skew(self, name: str, seconds: float) -> None:
        self.clock_skews[name] = seconds
        self._skew.labels(name).set(seconds)

    @property
    def is_ready(self) -> bool:
        is_linked = all(
            link in (ConnectionState.CONNECTED, ConnectionState.STANDING_BY)
            for link in self.links.values()
        )
        is_held_up = self.without_database or self.is_reading_documents
        return bool(self.links) and is_linked and not is_held_up
