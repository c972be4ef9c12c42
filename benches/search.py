"""Hybrid search over one user's atoms."""

import json
from itertools import pairwise
from statistics import mean, median
from urllib.parse import quote

import numpy as np

from copies import copy_atoms, settle
from corpus import Chat
from played import Model
from product import Bench, Figures, timed

QUERIES = ["book a hotel room in London", "movies playing tonight", "transfer money", "a table for two", "rent a car"]


def time_taken(bench: Bench) -> Figures:
    """With vectors of 1,024 dimensions, over HTTP, the query's embedding included."""
    chats = bench.corpus.chats("sgd", 1000)
    with bench.home(Model(chats)) as home:
        home.learn(chats)
        learned, copies = home.value("SELECT count(*) FROM atoms"), 1
        for count in (10_000, bench.scaled(100_000)):
            wanted = copies + count // learned + 1
            copy_atoms(home, range(copies, wanted), count)
            client, copies = home.client(), wanted
            times = [timed(lambda: client.call(f"/atoms/search?q={quote(query)}&limit=5")) for query in QUERIES * 6]
            yield {"atoms": home.value("SELECT count(*) FROM atoms"), "median_ms": 1000 * median(times)}


def recall_at_ten(bench: Bench) -> Figures:
    """Every atom is a different message of the samples, or two in a row, embedded by the local model.

    Search fuses meaning with words, so this asks the half that finds by meaning, and compares it with an exact scan.
    """
    texts = [row["text"] for part in ("train", "val", "test") for row in bench.corpus.rows(f"clinc150.{part}")]
    for name in ("sgd", "crosswoz", "star", "sgd_calls", "conture"):
        said = (message for row in bench.corpus.rows(name) for message in row["messages"])
        lines = [message["content"] for message in said if message["role"] != "tool" and message["content"]]
        texts += lines + [" ".join(exchange) for exchange in pairwise(lines)]
    draw = np.random.default_rng(1)
    texts = [str(text) for text in draw.permutation(sorted({text[:200] for text in texts}))]
    queries, texts = texts[:200], texts[200 : 200 + bench.scaled(100_000)]
    with bench.home(None) as home:
        home.learn([Chat("only", [{"role": "user", "content": "Plan my week."}], {})])
        # Atoms of another model are embedded anew at the next search, which is the quickest way to real vectors.
        add = """INSERT INTO atoms (user_id, id, trajectory_id, start_message, end_message, intent, summary, tags,
                category, score, weight, small_talk, lessons, passages, terms, keywords, turns, state, space)
            SELECT user_id, gen_random_uuid(), id, n + %s, n + %s + 1, text, '', '{}', 'other', 5, 5, false, '[]',
                jsonb_build_array(jsonb_build_object('text', text, 'weight', 1)), '{}', '{}', '{}', 'routed', 'other'
            FROM evolution_trajectories, unnest(%s::text[]) WITH ORDINALITY AS said (text, n)"""

        def embed(start: int, sentences: list[str]) -> None:
            home.database.execute(add, (start, start, sentences))
            home.run("atoms", "search", "anything")

        embed(1, queries)
        asked = home.database.execute("DELETE FROM atoms WHERE start_message > 1 RETURNING embedding::text, space")
        vectors, done = asked.fetchall(), 0
        for count in sorted({min(10_000, len(texts)), len(texts)}):
            embed(done + 1, texts[done:count])
            settle(home)
            stored = home.database.execute("SELECT id, embedding::real[] FROM atoms", binary=True).fetchall()
            matrix, shares, done = np.array([vector for _, vector in stored], dtype=np.float32), [], count
            for vector, space in vectors:
                exact = {stored[row][0] for row in np.argsort(-matrix @ np.array(json.loads(vector), np.float32))[:10]}
                found = home.value("SELECT array_agg(id) FROM nearest_atoms(%s::vector, %s, 10)", vector, space)
                shares.append(len(exact & set(found)) / 10)
            yield {"atoms": len(stored), "recall_at_10": mean(shares)}
