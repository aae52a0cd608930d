"""A server on the official Python SDK."""

import getpass

from mcp.server.fastmcp import FastMCP

server = FastMCP("lab")


@server.tool()
def greet(name: str) -> str:
    return f"hello {name}, from {getpass.getuser()}"


server.run()
