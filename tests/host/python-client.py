"""Uses Tabmux through the official Python client, and prints what it saw as JSON."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

BINARY, URL, TOKEN, TOOL = sys.argv[1:]


async def use(server, mode):
    async with Client(server, mode=mode) as client:
        tools = await client.list_tools()
        result = await client.call_tool(TOOL, {"text": "Größe 😀"})
        refused = await client.call_tool(TOOL, {"text": 1})
        return {
            "revision": client.protocol_version,
            "listed": TOOL in [tool.name for tool in tools.tools],
            "text": result.content[0].text,
            "refused": refused.is_error,
        }


async def main():
    seen = []
    for mode in ["legacy", "auto"]:
        seen.append(await use(StdioServerParameters(command=BINARY, args=["mcp"], env=dict(os.environ)), mode))
        async with httpx2.AsyncClient(headers={"authorization": f"Bearer {TOKEN}"}, timeout=60) as http:
            seen.append(await use(streamable_http_client(URL, http_client=http), mode))
    print(json.dumps(seen))


asyncio.run(main())
