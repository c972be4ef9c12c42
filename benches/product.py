"""A skillmill in a home of its own, driven from outside, and what the kernel says that it uses."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, LiteralString
from urllib.parse import urlsplit

import psycopg

from corpus import Chat, Corpus, Json
from played import Model

Figures = Iterator[Json]
NO_LIMITS = {"requests_per_minute": 10**7, "tokens_per_minute": 10**9, "concurrency": 64}


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def wait(condition: Callable[[], object], pause: float = 0.05) -> None:
    deadline = time.monotonic() + 3600
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("skillmill did not finish within an hour")
        time.sleep(pause)


class Client:
    """One keep-alive connection."""

    def __init__(self, url: str, token: str, user: str) -> None:
        self.connection, self.prefix = HTTPConnection(urlsplit(url).netloc), urlsplit(url).path
        self.headers = {"Authorization": f"Bearer {token}", "X-User-Id": user, "Content-Type": "application/json"}
        self.headers["Accept"] = "application/json, text/event-stream"

    def send(self, method: str, path: str, body: Json | None = None) -> tuple[int, bytes]:
        sent = None if body is None else json.dumps(body).encode()
        self.connection.request(method, self.prefix + path, sent, self.headers)
        response = self.connection.getresponse()
        return response.status, response.read()

    def call(self, path: str, body: Json | None = None) -> Any:  # noqa: ANN401
        status, answer = self.send("GET" if body is None else "POST", path, body)
        if status >= 400:
            raise RuntimeError(f"{path}: {answer.decode()}")
        return json.loads(answer)

    def submit(self, chat: Chat) -> None:
        self.call("/trajectory/submit", {"conversation_id": chat.id, "messages": chat.messages, "ended": True})


class Home:
    """While it lives, `serve` runs in it."""

    def __init__(self, binary: Path, folder: Path, settings: Json, stack: ExitStack) -> None:
        self.folder, self.stack = folder, stack
        self.command = [str(binary), "--home", str(folder / "home"), "--json"]
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("SKILLMILL_")}
        self.environment["CLAUDE_CONFIG_DIR"] = str(folder / "claude")
        (folder / "home").mkdir()
        (folder / "home/config.yaml").write_text(json.dumps(settings))
        self.processes: list[subprocess.Popen[bytes]] = []
        self.serve()
        self.token = self.run("tokens", "create", "--role", "admin")["token"]

    def serve(self) -> None:
        self.url = self.start("serve", "--listen", "127.0.0.1:0")["url"]
        cluster = self.folder / "home/postgres"
        login = f"host={cluster}/data user=postgres dbname=skillmill password={(cluster / 'password').read_text()}"
        self.database = self.stack.enter_context(psycopg.connect(login, autocommit=True))

    def stop(self) -> None:
        """PostgreSQL stops by itself, a little after the last process that uses it."""
        self.stack.close()
        wait(lambda: not (self.folder / "home/postgres/data/postmaster.pid").exists())

    def restart(self) -> None:
        self.stop()
        self.serve()

    def start(self, *arguments: str) -> Json:
        process = subprocess.Popen(
            [*self.command, *arguments, "--log", "error"], stdout=subprocess.PIPE, env=self.environment
        )
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)
        self.processes.append(process)
        assert process.stdout
        started: Json = json.loads(process.stdout.readline())
        return started

    def attempt(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([*self.command, *arguments], input=b"", capture_output=True, env=self.environment)

    def run(self, *arguments: str) -> Any:  # noqa: ANN401
        done = self.attempt(*arguments)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        return json.loads(done.stdout)

    def client(self, user: str = "me") -> Client:
        client = Client(self.url, self.token, user)
        self.stack.enter_context(closing(client.connection))
        return client

    def value(self, query: LiteralString, *arguments: object) -> Any:  # noqa: ANN401
        return self.database.execute(query, arguments).fetchall()[0][0]

    def submit(self, chats: list[Chat], user: str = "me") -> None:
        def send(share: int) -> None:
            client = self.client(user)
            for chat in chats[share::4]:
                client.submit(chat)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(send, range(4)))

    def wait_until_done(self, pause: float = 0.05) -> None:
        """Until every conversation is done. Drafts may still be under way."""
        wait(
            lambda: not self.value("SELECT EXISTS (SELECT FROM evolution_trajectories WHERE processed_at IS NULL)"),
            pause,
        )

    def wait_until_idle(self) -> None:
        busy = """SELECT EXISTS (SELECT FROM apalis.jobs WHERE status <> 'Done' AND run_at < now() + interval '1 minute'
            AND attempts < max_attempts)"""
        wait(lambda: not self.value(busy), 0.2)
        if failure := self.value("SELECT min(last_error) FROM operations.jobs WHERE state = 'failed'"):
            raise RuntimeError(f"a job failed: {failure}")

    def learn(self, chats: list[Chat], user: str = "me") -> None:
        self.submit(chats, user)
        self.wait_until_idle()

    def family(self) -> dict[str, list[int]]:
        postgres = []
        with suppress(OSError, IndexError):
            postmaster = (self.folder / "home/postgres/data/postmaster.pid").read_text().split()[0]
            postgres = [postmaster, *Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text().split()]
        own = [process.pid for process in self.processes if process.poll() is None]
        return {"skillmill": own, "postgres": list(map(int, postgres))}

    def cpu_seconds(self) -> dict[str, float]:
        def ticks(stat: str) -> float:
            return sum(map(int, stat.rpartition(")")[2].split()[11:15])) / os.sysconf("SC_CLK_TCK")

        return {name: sum(map(ticks, from_proc(ids, "stat"))) for name, ids in self.family().items()}

    def pss_mb(self) -> dict[str, float]:
        def megabytes(rollup: str) -> float:
            return sum(int(line.split()[1]) for line in rollup.splitlines() if line.startswith("Pss:")) / 1024

        return {name: sum(map(megabytes, from_proc(ids, "smaps_rollup"))) for name, ids in self.family().items()}

    def peak_mb(self, action: Callable[[], object]) -> tuple[float, dict[str, float]]:
        """The seconds that it takes, and what skillmill and PostgreSQL held when together they held the most."""
        with ThreadPoolExecutor(1) as pool:
            running, peak = pool.submit(timed, action), self.pss_mb()
            while not running.done():
                peak = max(peak, self.pss_mb(), key=lambda held: sum(held.values()))
                time.sleep(0.5)
            return running.result(), peak


def from_proc(ids: list[int], name: str) -> Iterator[str]:
    for process in ids:
        with suppress(OSError):
            yield Path(f"/proc/{process}/{name}").read_text()


@dataclass
class Bench:
    binary: Path
    corpus: Corpus
    size: float

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.size))

    @contextmanager
    def home(self, model: Model | None, lifts_limits: bool = True, **settings: object) -> Iterator[Home]:
        """With no model, the local analyst and the local embedder do the work."""
        settings["server"] = {"requests_per_minute": 10**7}
        if model:
            service = {"url": f"http://127.0.0.1:{model.server_port}/v1", "limits": NO_LIMITS if lifts_limits else {}}
            settings = {"model": {**service, "name": "played"}, "embedding": {**service, "model": "played"}, **settings}
        if lifts_limits:
            settings["budgets"] = {"tokens_per_day": 10**12, "user_tokens_per_day": 10**12}
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as stack:
            Path(folder).chmod(0o755)
            home = Home(self.binary, Path(folder), settings, stack)
            yield home
            home.stop()
