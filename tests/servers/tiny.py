"""A server with one dependency, from the lab's index. Its one tool tells how it was started."""

import json
import sys

import idna


def main():
    for line in sys.stdin:
        request = json.loads(line)
        text = f"{sys.argv[0]} {idna.encode('bücher').decode()}"
        result = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                           "serverInfo": {"name": "tiny", "version": "1"}},
            "tools/list": {"tools": [{"name": "tell", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": text}]},
        }.get(request["method"])
        if result:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}))


if __name__ == "__main__":
    main()
