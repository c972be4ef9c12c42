"""A chat and embedding service on loopback that answers from the labels, and counts what it is sent."""

import json
import random
import re
import threading
import time
import zlib
from collections import Counter, defaultdict
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from corpus import Chat, Json

DIMENSIONS = 1024
VARIANTS = 8
STAGES = {"You study": "read", "You file": "place", "You maintain": "draft", "You note": "observe"}
LINE = re.compile(r"^(\d+) (user|assistant): (.*)$", re.MULTILINE)


def key(text: str) -> str:
    """What stays of a message's opening when its spacing and punctuation change."""
    return "".join(filter(str.isalnum, text[:80].lower()))[:32]


@cache
def vector(label: str, variant: int) -> str:
    own, noise = random.Random(label), random.Random(f"{label} {variant}")
    return json.dumps([round(own.gauss(0, 1) + noise.gauss(0, 0.4), 5) for _ in range(DIMENSIONS)])


class Model(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, chats: list[Chat], delay: float = 0) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.delay, self.lock = delay, threading.Lock()
        self.calls: Counter[str] = Counter()
        self.tokens: Counter[str] = Counter()
        self.chats_by_turn: dict[tuple[int, str], dict[str, Chat]] = defaultdict(dict)
        self.label_of: dict[str, str] = {}
        for chat in chats:
            label = ""
            for position, message in enumerate(chat.messages):
                label = chat.labels.get(position, label)
                if message["role"] == "user":
                    self.chats_by_turn[position, key(message["content"])][chat.id.rpartition("-")[0]] = chat
                    self.label_of.setdefault(key(message["content"]), label)
                    self.label_of[key(label)] = label
        # Made now, so that drawing them is not part of any timed run.
        for label in set(self.label_of.values()):
            for variant in range(VARIANTS):
                vector(label, variant)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def embed(self, request: Json) -> str:
        def embedding(text: str) -> str:
            digest = zlib.crc32(text.encode())
            return vector(self.label_of.get(key(text), str(digest % 64)), digest % VARIANTS)

        rows = (f'{{"index":{index},"embedding":{embedding(text)}}}' for index, text in enumerate(request["input"]))
        return f'{{"data":[{",".join(rows)}]}}'

    def chat(self, request: Json) -> str:
        system, user = (message["content"] for message in request["messages"])
        stage = next((stage for opening, stage in STAGES.items() if system.startswith(opening)), "replay")
        schema = json.dumps(request["response_format"], ensure_ascii=False, separators=(",", ":"))
        tokens = len((system + user + schema).encode()) // 4
        with self.lock:
            self.calls[stage] += 1
            self.tokens[stage] += tokens
        answer = self.read(user) if stage == "read" else draft(user) if stage == "draft" else other(request)
        time.sleep(self.delay)
        choice = {"message": {"content": json.dumps(answer)}, "finish_reason": "stop"}
        return json.dumps({"choices": [choice], "usage": {"prompt_tokens": tokens, "completion_tokens": 1}})

    def read(self, transcript: str) -> Json:
        lines = [(int(position), role, text) for position, role, text in LINE.findall(transcript)]
        holders = [self.chats_by_turn.get((position, key(text))) for position, role, text in lines if role == "user"]
        rarest = min(filter(None, holders), key=len, default=None)
        labels = next(iter(rarest.values())).labels if rarest else {lines[0][0]: "other"}
        atoms = []
        for (start, label), end in zip(labels.items(), [*list(labels)[1:], lines[-1][0] + 1]):
            replies = [text[:80] for position, role, text in lines if start <= position < end and role == "assistant"]
            lessons = [{"kind": "step", "text": reply, "quote": reply} for reply in replies[:4]]
            summary = f"The user wanted help with {label}, and accepted the result."
            grades = {"category": "other", "score": 8, "weight": 7, "lessons": lessons}
            atoms.append({"start": start, "intent": label, "summary": summary, "tags": [label], **grades})
        return {"atoms": atoms}


def draft(material: str) -> Json:
    """Keeps three requests and up to twenty steps."""
    items = re.findall(r"^(\d+)\. (request|step) x\d+: (.*)$", material.partition("Evidence:\n")[2], re.MULTILINE)
    requests, steps = ([item for item in items if item[1] == kind] for kind in ("request", "step"))
    edits = [
        {"action": "add", "section": kind.replace("request", "trigger"), "line": 0, "text": text, "evidence": [int(n)]}
        for n, kind, text in requests[:3] + steps[:20]
    ]
    subject = items[0][2] if items else "task"
    return {"name": "-".join(subject.split()[:4]), "title": subject[:40], "description": subject, "edits": edits}


def other(request: Json) -> Json:
    """A tie never ends a replay early, so its whole budget is counted."""
    known = {"skill": 1, "better": "tie", "answer": "Confirm the details first, and then act on them. " * 20}
    known |= {"session_type": "single_task", "outcome": "fully_achieved"}
    fields = request["response_format"]["json_schema"]["schema"]["properties"]
    return {name: known.get(name, [] if field.get("type") == "array" else "None.") for name, field in fields.items()}


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1
    server: Model

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = (self.server.embed if self.path.endswith("/embeddings") else self.server.chat)(request).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
