"""How fast a running server learns, and what it holds while it waits."""

import time
from statistics import median

from copies import copy_user
from corpus import Chat, Json
from played import Model
from product import Bench, Figures, Home, timed


def burst(home: Home, chats: list[Chat]) -> Json:
    """The clock stops when all conversations are done. The CPU is counted until the last skill is served, too."""
    before, start = home.cpu_seconds(), time.perf_counter()
    home.submit(chats)
    home.wait_until_done(0.02)
    seconds, done = time.perf_counter() - start, home.cpu_seconds()
    home.wait_until_idle()
    each = {name: 1000 * (done[name] - before[name]) / len(chats) for name in before}
    return {
        "conversations": len(chats),
        "per_second": len(chats) / seconds,
        "cpu_ms_each": sum(each.values()),
        "of_which_postgres": each["postgres"],
        "cpu_ms_each_with_drafts": 1000 * (sum(home.cpu_seconds().values()) - sum(before.values())) / len(chats),
    }


def throughput(bench: Bench) -> Figures:
    for count in (100, bench.scaled(1000)):
        chats = bench.corpus.chats("sgd", count)
        with bench.home(Model(chats)) as home:
            time.sleep(3)
            yield burst(home, chats)


def latency(bench: Bench) -> Figures:
    chats = bench.corpus.chats("sgd", 20)
    with bench.home(Model(chats), lifts_limits=False) as home:
        client = home.client()

        def learn(chat: Chat) -> None:
            client.submit(chat)
            home.wait_until_done(0.005)

        yield {"submit_to_done_median_ms": 1000 * median(timed(lambda: learn(chat)) for chat in chats)}


def idle_memory(bench: Bench) -> Figures:
    chats = bench.corpus.chats("sgd", 10)
    with bench.home(Model(chats)) as home:
        home.learn(chats)
        copy_user(home, range(1, bench.scaled(1000)))
        home.restart()
        time.sleep(3)
        yield {"users": bench.scaled(1000), "state": "started", **home.pss_mb()}
        for number in range(1, bench.scaled(1000)):
            client = home.client(f"user-{number}")
            client.call("/recall", {"text": "Find me a hotel."})
            client.connection.close()
        time.sleep(45)
        yield {"users": bench.scaled(1000), "state": "after a recall by each", **home.pss_mb()}
