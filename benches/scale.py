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

COCKPIT = """/dashboard/overview /dashboard/skill-tree /dashboard/timeline /dashboard/statistics /dashboard/profile
/dashboard/soul /dashboard/titles /dashboard/skills/{name} /skills /skills/{name}/history /skills/{name}/sources
/soul/list-versions /trajectories/{chat} /admin/queues /admin/jobs?state=failed /admin/nights /admin/usage"""


def users(bench: Bench) -> Figures:
    """Two servers are called in turn, each for a user drawn at random. Reading is paused, so only routes are timed."""
    chats, numbers, draw = made_up(3, 2), count(), random.Random(1)
    request = {"text": chats[0].messages[0]["content"], "conversation_id": "live"}
    with bench.home(Model(chats)) as few, bench.home(Model(chats)) as many:
        sizes = {few: 10, many: bench.scaled(10_000)}
        for home, total in sizes.items():
            home.learn(chats)
            home.client().call("/admin/queues/read/pause", {})
            copy_user(home, range(1, total))
        name = few.value("SELECT min(name) FROM user_skills WHERE state = 'main'")
        paths = {route: route.format(name=name, chat=chats[0].id) for route in COCKPIT.split()}
        routes: dict[str, Callable[[Client], object]] = {
            "recall": lambda client: client.call("/recall", request),
            **{route: lambda client, path=path: client.call(path) for route, path in paths.items()},
            "submit": lambda client: client.submit(replace(chats[0], id=f"new-{next(numbers)}")),
        }
        clients = {home.client(): total for home, total in sizes.items()}
        for route, call in routes.items():
            samples: dict[int, list[float]] = {total: [] for total in clients.values()}
            for client, total in [*clients.items()] * 200:
                client.headers["X-User-Id"] = f"user-{draw.randrange(1, total)}"
                samples[total].append(1000 * timed(lambda: call(client)))
            small, large = map(median, samples.values())
            yield {"route": route, "few_ms": small, "many_ms": large, "ratio": large / small}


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
    for total in (bench.scaled(1000), bench.scaled(10_000), bench.scaled(30_000)):
        chats = bench.corpus.chats("sgd", total)
        with bench.home(Model(chats)) as home:
            seconds, peak = home.peak_mb(lambda: home.learn(chats))
            yield {"conversations": total, "seconds": seconds, "peak_mb": sum(peak.values()), **peak}
