"""Measures a release build of skillmill, and prints a line of JSON for each figure."""

import argparse
import json
from pathlib import Path

import calls
import cost
import imports
import scale
import search
import speed
from corpus import Corpus
from product import Bench

PARTS = {
    "cost": cost.tokens,
    "library": cost.library_size,
    "throughput": speed.throughput,
    "latency": speed.latency,
    "memory": speed.idle_memory,
    "search": search.time_taken,
    "search-recall": search.recall_at_ten,
    "users": scale.users,
    "night": scale.night,
    "workers": scale.workers,
    "growth": scale.growth,
    "calls": calls.every_call,
    "export": imports.export,
    "logs": imports.logs,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with sgd.jsonl, tau_airline.jsonl and their labels")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--binary", type=Path, default=Path("target/release/skillmill"))
    parser.add_argument("--size", type=float, default=1, help="scales the large inputs, for a quick look")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    bench = Bench(arguments.binary.resolve(), Corpus(arguments.data), arguments.size)
    for part in arguments.parts or PARTS:
        for figures in PARTS[part](bench):
            rounded = {key: round(value, 3) if isinstance(value, float) else value for key, value in figures.items()}
            print(json.dumps({"part": part, **rounded}), flush=True)


if __name__ == "__main__":
    main()
