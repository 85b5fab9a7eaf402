"""What `/metrics` reports."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

# Why a worker is replaced: it died or hit a bug, or ran an abandoned job.
CRASHED, ABANDONED = "crashed", "abandoned"
SECONDS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 100, 300)


class Metrics:
    def __init__(self) -> None:
        self.requests = Counter("inkread_requests", "Replies", ["route", "status"], registry=None)
        self.seconds = Histogram(
            "inkread_request_seconds", "Time taken", ["route"], buckets=SECONDS, registry=None
        )
        self.pages = Counter("inkread_pages", "Pages read", registry=None)
        self.admitted = Gauge("inkread_admitted_requests", "Queued or under way", registry=None)
        self.idle = Gauge("inkread_idle_workers", "Workers that wait for a job", registry=None)
        self.memory = Gauge("inkread_worker_memory_bytes", "Held between jobs", registry=None)
        self.replaced = Counter("inkread_replaced_workers", "By cause", ["cause"], registry=None)
        for cause in CRASHED, ABANDONED:
            self.replaced.labels(cause)
        own = [*vars(self).values(), ProcessCollector(registry=None)]
        self.registry = CollectorRegistry()
        for collector in own:
            self.registry.register(collector)
