"""Drives both MCP transports with the official client.

Takes the binary, and a home that has learned the examples.
"""

import asyncio
import json
import os
import subprocess
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

SKILL = "clean-csv-exports"
TOOLS = {"recall", "read_skill", "record_feedback", "submit_conversation", "evolve"}


async def use_every_tool(client: Client, label: str) -> None:
    async def call(tool: str, **arguments: object) -> str:
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.content[0].text

    assert {tool.name for tool in (await client.list_tools()).tools} == TOOLS
    assert SKILL in await call("recall", text="Clean up this CSV export for me.")
    messages = [{"role": "user", "content": f"Greet me over {label}."}]
    accepted = await call("submit_conversation", conversation_id=label, messages=messages)
    assert json.loads(accepted)["result"] == "new"
    await call("record_feedback", conversation_id=label, rating=9)
    await call("evolve", name=SKILL, add={"contexts": [f"Reached over {label}."]})
    assert f"Reached over {label}." in await call("read_skill", name=SKILL)
    assert (await client.call_tool("read_skill", {"name": "unknown"})).is_error
    print(f"{label}: every tool works")


async def main(binary: str, home: str) -> None:
    command = [binary, "--home", home]
    token = subprocess.check_output([*command, "tokens", "create", "--role", "user"], text=True).strip()
    serve = [*command, "--json", "serve", "--listen", "127.0.0.1:0", "--log", "error"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"] + "/mcp"
            environment = {**os.environ, "CLAUDE_CONFIG_DIR": home}
            stdio = StdioServerParameters(command=binary, args=["--home", home, "mcp"], env=environment)
            # The first is the handshake of the older protocol versions, and the second picks the newest.
            for mode in ("legacy", "auto"):
                async with Client(stdio, mode=mode) as client:
                    await use_every_tool(client, f"stdio, {mode}")
                headers = {"Authorization": f"Bearer {token}"}
                async with (
                    httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
                    Client(streamable_http_client(url, http_client=http), mode=mode) as client,
                ):
                    await use_every_tool(client, f"HTTP, {mode}")
        finally:
            server.terminate()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
