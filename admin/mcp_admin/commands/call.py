"""List a plugin's tools, or call one, as a client would. Its stderr is shown, with any
denials. The exit status is 1 if the tool reports an error."""

import contextlib
import json
import time

from ..install.request import positive
from ..plugin import launch
from ..plugin.mcp_client import BadAnswer, Ended, Json, Session
from ..system.pipes import Pipes
from ..system.run import started
from ..system.terminal import Failure, Misuse, quote, show
from .arguments import Parser

PARTING_SECONDS = 3


class TimeIsUp(Exception):
    pass


def json_object(word: str) -> Json:
    try:
        found = json.loads(word)
    except ValueError as error:
        raise Misuse(f"the tool's arguments are not JSON ({error})") from None
    if not isinstance(found, dict):
        raise Misuse("""the tool's arguments must be a JSON object, such as '{"path": "/project"}'""")
    return found


def show_result(result: Json) -> None:
    if isinstance(result.get("tools"), list):
        for tool in result["tools"]:
            show(f"{tool['name']}: " + str(tool.get("description", "")).strip().partition("\n")[0])
        return
    content = result.get("content")
    for part in content if isinstance(content, list) and content else [result]:
        is_text = isinstance(part, dict) and isinstance(part.get("text"), str)
        for line in (part["text"] if is_text else json.dumps(part)).splitlines():
            show(line)


def ask(session: Session, tool: str | None, arguments: Json) -> Json:
    session.begin()
    if tool is None:
        return {"tools": session.list_all("tools")}
    result = session.request("tools/call", name=tool, arguments=arguments)
    if result.get("resultType") == "input_required":
        raise Failure(f"{tool} has not finished: it asks for more input, which only a full client can give")
    result.pop("tools", None)
    return result


def converse(plan: launch.Launch, tool: str | None, arguments: Json, seconds: int) -> Json:
    deadline = time.monotonic() + seconds

    def check_time() -> None:
        if time.monotonic() > deadline:
            raise TimeIsUp

    with started(plan.command, variables=plan.variables, user=plan.user) as child:
        pipes = Pipes(child, quote, check_time)
        session = Session(pipes)
        try:
            return ask(session, tool, arguments)
        except (TimeIsUp, BadAnswer, Ended) as fault:
            if answer := fault if isinstance(fault, BadAnswer) else session.refusal:
                raise Failure(f"the call failed: {answer.cause()}") from None
            if isinstance(fault, TimeIsUp):
                raise Failure(f"it did not answer within {seconds} seconds; raise --time-limit") from None
            raise Failure("it ended before it answered; see above") from None
        finally:
            # Its last lines may still be on their way.
            deadline = time.monotonic() + PARTING_SECONDS
            with contextlib.suppress(TimeIsUp):
                pipes.close_input()
                pipes.wait()


def main(words: list[str]) -> int:
    parser = Parser("call NAME [TOOL [JSON]]", __doc__)
    launch.add_options(parser)
    parser.add_argument("tool", nargs="?", metavar="TOOL", help="the tool to call")
    parser.add_argument("arguments", nargs="?", metavar="JSON", type=json_object, help="its arguments")
    parser.add_argument("--json", action="store_true", help="print the whole result")
    parser.add_argument("--time-limit", metavar="SECONDS", type=positive, default=120, help="for the answer (120)")
    options = parser.read(words)
    result = converse(launch.plan(options), options.tool, options.arguments or {}, options.time_limit)
    if options.json:
        print(json.dumps(result, indent=2))
    else:
        show_result(result)
    return 1 if result.get("isError") else 0
