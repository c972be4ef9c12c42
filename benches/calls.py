"""Every command, route and MCP tool, on a small home and on a large one."""

import re
from statistics import median

from copies import add_versions, settle
from corpus import Chat, Json, made_up
from played import Model
from product import Bench, Client, Figures, Home, timed

COMMANDS = """--version; completions bash; doctor; skills list; skills show {name}; skills sources {name}
skills history {name}; skills diff {name}; skills events; skills snapshots; skills freeze {name}; skills unfreeze {name}
skills rollback {name} 1; skills delete {name}; skills restore {name}; trajectories list; trajectories show {chat}
atoms list; atoms search hotel; recall hotel; sync {out}/best; sync {out}/all --all; sync {out}/all --all --remove
evolve {name} --stored --data {{"fixes":["Retry."]}}; hook; hook install; hook uninstall; learn; nightly
validate; scan; gate; registry --out {out}/registry.json; soul show; soul facets; soul evolve-proposals
soul list-versions; jobs list; usage; users list; tokens list; report funnel; report history; report idle
report jobs; report latency
report lineage; report scores; report spending; report top-skills; report trials; repositories rebuild
backup {out}/backup.zip; users export me {out}/me.zip; trajectories forget {chat}"""


def every_call(bench: Bench) -> Figures:
    """The large home has 500 skills, 2,000 conversations and a skill with 1,000 versions."""
    for size, kinds, talks, versions in [("small", 5, 10, 3), ("large", 500, 1000, 1000)]:
        chats = bench.corpus.chats("star", bench.scaled(talks)) + made_up(bench.scaled(kinds), 2)
        with bench.home(Model(chats)) as home:
            home.learn(chats)
            client = home.client()
            name = home.value("SELECT name FROM user_skills WHERE state = 'main' ORDER BY examples DESC LIMIT 1")
            add_versions(home, name, bench.scaled(versions))
            client.call(f"/skills/{name}/history")
            home.wait_until_idle()
            settle(home)
            for figures in (*routes(home.client(), name, chats[0]), *tools(home.client(), name, chats[0])):
                yield {"home": size, **figures}
            yield from ({"home": size, **figures} for figures in views(home))
            yield from ({"home": size, **figures} for figures in commands(home, name, chats[0]))
            home.stop()
            yield {
                "home": size,
                "call": "skills list, with PostgreSQL stopped",
                "ms": 1000 * timed(lambda: home.run("skills", "list")),
            }
            yield {"home": size, "call": "serve, until it listens", "ms": 1000 * timed(home.serve)}


def routes(client: Client, name: str, chat: Chat) -> Figures:
    """Those that read are taken from the OpenAPI document, and timed five times."""
    values = {"name": name, "conversation_id": chat.id, "id": client.call("/admin/jobs?state=done")["items"][0]["id"]}
    queries = {
        "/atoms/search": "?q=hotel",
        "/soul/diff": "?to=v0_soul",
        "/uploads/progress": "?since=2026-01-01T00:00:00Z",
    }
    paths = [
        path.removeprefix(client.prefix)
        for path, methods in client.call("/openapi.json")["paths"].items()
        if "get" in methods
    ]
    calls: list[tuple[str, str, Json | None]] = [("GET", path, None) for path in paths]
    calls += [
        ("POST", "/recall", {"text": chat.messages[0]["content"], "conversation_id": "live"}),
        ("POST", "/trajectory/submit", {"conversation_id": "live", "messages": chat.messages[2:]}),
        ("POST", "/feedback", {"conversation_id": "live", "rating": 9}),
        ("POST", "/skills/{name}/evolve", {"add": {"preferences": ["Be brief."]}}),
        *(("POST", f"/skills/{{name}}/{action}", {}) for action in ("freeze", "unfreeze", "rollback/2", "gate")),
        ("DELETE", "/skills/{name}", None),
        ("POST", "/skills/{name}/restore", {}),
        *(("POST", f"/soul/{action}", {}) for action in ("update-matrix", "evolve-proposals", "evolve-soul")),
    ]
    for method, path, body in calls:
        url = re.sub(r"{(\w+)}", lambda found: values.get(found[1], "1"), path) + queries.get(path, "")
        statuses: list[int] = []
        runs = range(5 if method == "GET" else 1)
        seconds = median(timed(lambda: statuses.append(client.send(method, url, body)[0])) for _ in runs)
        yield {"call": f"{method} {path}", "status": statuses[0], "ms": 1000 * seconds}


def tools(client: Client, name: str, chat: Chat) -> Figures:
    for tool, arguments in {
        "recall": {"text": chat.messages[0]["content"]},
        "read_skill": {"name": name},
        "submit_conversation": {"conversation_id": "agent", "messages": chat.messages},
        "record_feedback": {"conversation_id": "agent", "rating": 9},
        "evolve": {"name": name, "add": {"contexts": ["From an agent."]}},
    }.items():
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        yield {"call": f"MCP {tool}", "ms": 1000 * timed(lambda: client.call("/mcp", request)["result"])}


def views(home: Home) -> Figures:
    for view in home.value("SELECT array_agg(viewname::text) FROM pg_views WHERE schemaname = 'analytics'"):
        yield {
            "call": f"sql analytics.{view}",
            "ms": 1000 * timed(lambda: home.run("sql", "--all-users", f"TABLE analytics.{view}")),
        }


def commands(home: Home, name: str, chat: Chat) -> Figures:
    for command in re.split("; |\n", COMMANDS):
        codes: list[int] = []
        arguments = command.format(name=name, chat=chat.id, out=home.folder).split()
        seconds = timed(lambda: codes.append(home.attempt(*arguments).returncode))
        yield {"call": command, "exit": codes[0], "ms": 1000 * seconds}
