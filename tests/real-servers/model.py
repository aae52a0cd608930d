"""model.py PORT CLIENTS: stands in for the model behind Claude Code, on loopback.

The user's prompt has a line "STEPS [[TOOL, INPUT], ...]", and each answer calls the next of those tools. None
is called before that many clients have asked, so that their servers are all running at once.
"""

import http.server
import json
import re
import sys
import threading

ALL_HAVE_ASKED = threading.Barrier(int(sys.argv[2]), timeout=120)


def blocks_of(messages):
    for message in messages:
        content = message["content"]
        yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


def next_step(request):
    blocks = list(blocks_of(request.get("messages", [])))
    script = re.search(r"STEPS (.*)", "\n".join(block.get("text", "") for block in blocks))
    done = sum(block["type"] == "tool_result" for block in blocks)
    if not script or not request.get("tools") or done == len(json.loads(script[1])):
        return None
    if done == 0:
        ALL_HAVE_ASKED.wait()
    return done, *json.loads(script[1])[done]


def events(request):
    block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}, "end_turn"
    if step := next_step(request):
        number, tool, arguments = step
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": tool, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}, "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(request['messages'])}", "type": "message", "role": "assistant", "content": []}
    yield "message_start", {"message": message | {"model": request["model"], "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


class Model(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        parts = [f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in events(request)]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(parts).encode())


http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Model).serve_forever()
