"""Drives a page through the Python MCP client. Each line of input is a call, and each line of output its text."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client


async def main(way, mode, server):
    if way == "stdio":
        server = StdioServerParameters(**json.loads(server))
    async with Client(sse_client(server) if way == "sse" else server, mode=mode) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            result = await client.call_tool(*json.loads(line))
            print(json.dumps(result.content[0].text), flush=True)


asyncio.run(main(*sys.argv[1:]))
