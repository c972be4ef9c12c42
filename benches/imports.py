"""Large files: a chat export, and a coding agent's logs."""

import json
import random
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from corpus import Json
from product import Bench, Figures, Home

SOURCES = Path(__file__).resolve().parent.parent / "src"
CHORES = [
    ("Fix the failing test in {0}", ["cargo test {0}", "cargo test {0} -- --nocapture", "cargo clippy"]),
    ("Add a {1} column to {0}", ["sqlx migrate add {1}", "sqlx migrate run", "cargo sqlx prepare"]),
    ("Open a PR for the {1} change", ["git checkout -b {1}", "git push -u origin {1}", "gh pr create --fill"]),
    ("Why is {0} slow when {1} is set?", ["cargo build --release", "perf record ./{0}", "perf report --stdio"]),
    ("Deploy {0} to staging", ["docker build -t {0} .", "docker push {0}", "kubectl rollout restart deploy/{0}"]),
]


def measure(home: Home, *arguments: str) -> Json:
    """A command that runs with no server beside it."""
    home.stop()
    with subprocess.Popen([*home.command, *arguments], stdout=subprocess.PIPE, env=home.environment) as command:
        home.processes.append(command)
        seconds, peak = home.peak_mb(command.communicate)
    stored = home.run("sql", "SELECT count(*) AS conversations FROM evolution_trajectories")[0]
    return {"exit": command.returncode, "seconds": seconds, "peak_mb": sum(peak.values()), **stored}


def export(bench: Bench) -> Figures:
    """ChatGPT's format, with the airline sample's long conversations again and again."""
    chats, megabytes = bench.corpus.chats("tau_airline", 200), bench.scaled(500)
    with bench.home(None) as home, (path := home.folder / "conversations.json").open("w") as file:
        for number in count():
            said = [message for message in chats[number % len(chats)].messages if message["content"]]
            nodes = {
                str(index): {
                    "parent": str(index - 1) if index else None,
                    "message": {
                        "author": {"role": message["role"]},
                        "content": {"content_type": "text", "parts": [f"{message['content']} ({number})"]},
                    },
                }
                for index, message in enumerate(said)
            }
            file.write("," if number else "[")
            file.write(json.dumps({"id": str(number), "current_node": str(len(said) - 1), "mapping": nodes}))
            if file.tell() > megabytes << 20:
                break
        print("]", file=file, flush=True)
        yield {"megabytes": megabytes, **measure(home, "ingest", str(path))}


def session(draw: random.Random, files: list[Path]) -> Iterator[tuple[str, object]]:
    """Five chores. In each the agent reads a dozen files, which are this project's own sources."""
    for request, commands in draw.choices(CHORES, k=5):
        subject = [file.stem for file in draw.sample(files, 2)]
        yield "user", request.format(*subject)
        calls = [("Read", {"file_path": str(file)}, file.read_text("utf-8")) for file in draw.sample(files, 12)]
        log = "".join(f"   Compiling {file.stem} v0.{draw.randrange(30)}.0\n" for file in draw.sample(files, 60))
        calls += [("Bash", {"command": command.format(*subject)}, log) for command in commands]
        for tool, arguments, output in calls:
            yield "assistant", [{"type": "tool_use", "id": "call", "name": tool, "input": arguments}]
            yield "user", [{"type": "tool_result", "tool_use_id": "call", "content": output}]
        yield "assistant", [{"type": "text", "text": f"That is done for {subject[0]}, and {subject[1]} is unchanged."}]


def logs(bench: Bench) -> Figures:
    """Claude Code's format, which holds each tool's output twice."""
    draw, files, megabytes = random.Random(1), sorted(SOURCES.rglob("*.rs")), bench.scaled(2000)
    with bench.home(None) as home:
        (folder := home.folder / "logs").mkdir()
        written, numbers = 0, count()
        while written < megabytes << 20:
            number = next(numbers)
            time = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)).isoformat()
            about = {"sessionId": f"s{number}", "cwd": f"/code/project-{number % 4}", "timestamp": time}
            lines = [
                {"type": role, "uuid": f"u{index + 1}", "parentUuid": f"u{index}", **about}
                | {"message": {"role": role, "content": content}, "toolUseResult": content if role == "user" else None}
                for index, (role, content) in enumerate(session(draw, files))
            ]
            written += (folder / f"s{number}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        yield {"megabytes": megabytes, **measure(home, "learn", str(folder))}
