"""Labelled conversations: public ones from the data folder, and made-up ones where a measure needs many kinds."""

import json
import random
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass
class Chat:
    id: str
    messages: list[Json]
    labels: dict[int, str]
    """The kind of each task, by the message that opens it."""


@dataclass
class Corpus:
    folder: Path

    def rows(self, name: str) -> list[Json]:
        return [json.loads(line) for line in (self.folder / f"{name}.jsonl").read_text("utf-8").splitlines()]

    def chats(self, name: str, count: int) -> list[Chat]:
        """Past the end of the sample it starts again, with a mark that keeps each copy from counting as a repeat."""
        segments = {row["id"]: row["segments"] for row in self.rows(f"{name}.labels")}
        rows, chats = self.rows(name), []
        for index, row in enumerate(islice(cycle(rows), count)):
            copy, (first, *rest) = index // len(rows), row["messages"]
            first = {**first, "content": f"{first['content']} ({copy})"} if copy else first
            labels = {segment["start"]: segment["label"].lower() for segment in segments[row["id"]]}
            chats.append(Chat(f"{row['id']}-{copy}", [first, *rest], labels))
        return chats


def made_up(kinds: int, each: int) -> list[Chat]:
    """Kinds of task that share no word of their subject, so that each becomes a skill."""
    chats = []
    for kind in range(kinds):
        draw = random.Random(kind)
        verb, thing, tool, check = (
            "".join(draw.choice("bdfgklmnprstvz") + draw.choice("aiou") for _ in range(4)) for _ in range(4)
        )
        for number in range(each):
            said = [
                f"{verb} the {thing} for batch {number}",
                f"Should the {thing} go through {tool} first?",
                f"Yes, {tool}.",
                f"The {thing} passed its {check} check.",
                "Great, thanks.",
            ]
            messages = [{"role": role, "content": text} for role, text in zip(cycle(["user", "assistant"]), said)]
            chats.append(Chat(f"kind-{kind}-{number}", messages, {0: f"{verb} {thing}"}))
    return chats
