"""A server with no dependencies. Its one tool gives WHO, which a test puts before this text."""

import json
import sys


def main():
    for message in map(json.loads, sys.stdin):
        result = {
            "initialize": {
                "protocolVersion": message.get("params", {}).get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "who", "version": "1"},
            },
            "tools/list": {"tools": [{"name": "tell", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": globals()["WHO"]}]},
        }.get(message["method"])
        if result:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)


if __name__ == "__main__":
    main()
