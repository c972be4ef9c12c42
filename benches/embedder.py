#!/usr/bin/env python3
"""Embeds the same texts with skillmill and with sentence-transformers, and prints a JSON line for each.

  pip install sentence-transformers
  benches/embedder.py CONVERSATIONS.jsonl [COUNT]

The texts are the openings of the first COUNT distinct messages. Seconds leave out loading the model. CPU seconds
leave it out only for sentence-transformers, which is tried with each batch size.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BATCH_SIZES = (32, 128)


def openings(path: str, count: int) -> list[str]:
    with open(path, encoding="utf-8") as lines:
        said = [message.get("content") or "" for line in lines for message in json.loads(line)["messages"]]
    return list(dict.fromkeys(" ".join(text[:320].split()) for text in said if text.strip()))[:count]


def report(name: str, texts: list[str], seconds: float, cpu_seconds: float, kilobytes: int, **more: float) -> None:
    figures = {"texts_a_second": round(len(texts) / seconds), "cpu_seconds": round(cpu_seconds, 1)}
    print(json.dumps({"name": name, **figures, "peak_megabytes": kilobytes // 1024, **more}), flush=True)


def with_skillmill(texts: list[str]) -> list[list[float]]:
    build = ["cargo", "bench", "--bench", "embedder", "--no-run", "--message-format=json"]
    binary = os.environ.get("EMBEDDER_BENCH") or next(
        artifact["executable"]
        for artifact in map(json.loads, subprocess.check_output(build, cwd=Path(__file__).parent).splitlines())
        if artifact.get("target", {}).get("kind") == ["bench"]
    )
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        print(*texts, sep="\n", file=file, flush=True)
        process = subprocess.Popen([binary, file.name], stdout=subprocess.PIPE)
        seconds, *vectors = map(json.loads, process.stdout or [])
        _, _, usage = os.wait4(process.pid, 0)
    report("skillmill", texts, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
    return vectors


def with_sentence_transformers(texts: list[str], ours: list[list[float]]) -> None:
    # Imported only now, since a child process starts with its parent's peak memory.
    from sentence_transformers import SentenceTransformer  # type: ignore[import-not-found]

    model = SentenceTransformer(MODEL, device="cpu")
    model.encode(texts[:64])
    for size in BATCH_SIZES:
        start, cpu_start = time.perf_counter(), time.process_time()
        vectors = model.encode(texts, batch_size=size)
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        cosine = round(model.similarity_pairwise(vectors, ours).min().item(), 6)
        report("sentence-transformers", texts, seconds, cpu_seconds, peak, batch_size=size, least_cosine=cosine)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    chosen = openings(sys.argv[1], int(sys.argv[2]) if len(sys.argv) == 3 else 2000)
    with_sentence_transformers(chosen, with_skillmill(chosen))
