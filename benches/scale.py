"""What more users, more workers and more input cost."""

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from statistics import median, quantiles

from copies import copy_user
from corpus import made_up
from played import Model
from product import Bench, Client, Figures, timed

COCKPIT = ["/dashboard/skill-tree", "/dashboard/timeline", "/dashboard/statistics", "/dashboard/profile"]
COCKPIT += ["/skills", "/events", "/soul", "/trajectories"]


def users(bench: Bench) -> Figures:
    """Each call is for a user drawn at random. Reading is paused, so that only the routes are timed."""
    chats, numbers, draw = made_up(3, 2), count(), random.Random(1)
    request = {"text": chats[0].messages[0]["content"], "conversation_id": "live"}
    routes: dict[str, Callable[[Client], object]] = {
        "recall": lambda client: client.call("/recall", request),
        **{route: lambda client, route=route: client.call(route) for route in COCKPIT},
        "submit": lambda client: client.submit(replace(chats[0], id=f"new-{next(numbers)}")),
    }
    with bench.home(Model(chats)) as home:
        home.learn(chats)
        client, copied = home.client(), 1
        client.call("/admin/queues/read/pause", {})
        for total in (10, bench.scaled(10_000)):
            copy_user(home, range(copied, total))
            copied, times = total, {}
            for name, call in routes.items():
                samples = []
                for _ in range(300):
                    client.headers["X-User-Id"] = f"user-{draw.randrange(1, total)}"
                    samples.append(timed(lambda: call(client)))
                times[name] = round(1000 * median(samples), 2)
            yield {"users": total, "median_ms": times}
            client.connection.close()


def night(bench: Bench) -> Figures:
    chats = bench.corpus.chats("sgd", bench.scaled(3000))
    with bench.home(Model(chats), night={"hold": True}) as home:
        home.submit(chats[:100])
        home.run("nightly")
        for start in range(0, len(chats), 30):
            home.submit(chats[start : start + 30], f"user-{start}")
        client, numbers = home.client(), count()

        def recall() -> float:
            time.sleep(0.01)
            number = next(numbers)
            request = {"text": chats[number % 100].messages[0]["content"], "conversation_id": f"live-{number}"}
            return 1000 * timed(lambda: client.call("/recall", request))

        idle, busy = [recall() for _ in range(1000)], []
        with ThreadPoolExecutor(1) as pool:
            batch = pool.submit(timed, lambda: home.run("nightly"))
            while not batch.done():
                busy.append(recall())
        yield {"conversations": len(chats), "night_seconds": batch.result()}
        for state, times in [("idle", idle), ("night", busy)]:
            yield {"state": state, "recall_median_ms": median(times), "recall_p99_ms": quantiles(times, n=100)[98]}


def workers(bench: Bench) -> Figures:
    chats = bench.corpus.chats("sgd", bench.scaled(640))
    for processes in (1, 4):
        with bench.home(Model(chats, delay=1)) as home:
            for _ in range(processes - 1):
                home.start("worker")
            seconds = timed(lambda: home.submit(chats)) + timed(home.wait_until_done)
            yield {"workers": processes, "per_second": len(chats) / seconds}


def growth(bench: Bench) -> Figures:
    for total in (bench.scaled(1000), bench.scaled(10_000)):
        chats = bench.corpus.chats("sgd", total)
        with bench.home(Model(chats)) as home:
            seconds, peak = home.peak_mb(lambda: home.learn(chats))
            yield {"conversations": total, "seconds": seconds, "peak_mb": peak, **home.pss_mb()}
