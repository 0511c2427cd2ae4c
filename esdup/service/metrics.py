"""What GET /metrics reports. No label holds anything that a caller wrote."""

from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from starlette.types import Scope

from esdup.service.lanes import Lane

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300)


class Metrics:
    def __init__(self, lanes: Iterable[Lane]) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "esdup_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "esdup_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=registry
        )
        waiting = Gauge(
            "esdup_waiting_requests", "Requests that wait for a worker.", ["lane"], registry=registry
        )
        busy = Gauge("esdup_busy_workers", "Workers that have a job.", ["lane"], registry=registry)
        for lane in lanes:
            waiting.labels(lane.name).set_function(lane.count_waiting)
            busy.labels(lane.name).set_function(lane.count_busy)

    def count(self, scope: Scope, status: int, seconds: float) -> None:
        """A request that was refused before it reached a route counts under the route "none"."""
        route = getattr(scope.get("route"), "name", "none")
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)
