"""All that a server puts before the model unasked, and how two versions differ in that."""

import collections
import contextlib
import json
import os
from dataclasses import dataclass, field

from .mcp_client import MAX_MB, BadAnswer, Json, Session

MAX_SHOWN = 2000


@dataclass
class Listing:
    tools: list[Json]
    server: Json = field(default_factory=dict)  # its instructions, title and description
    prompts: list[Json] | None = None  # None if it has some, but did not list them

    def entries(self) -> dict[tuple[str, str, int], Json]:
        """A name may be listed twice, and clients differ in which they take."""
        found, seen = {("server", "", 0): self.server}, collections.Counter[tuple[str, str]]()
        for kind, listed in ("tool", self.tools), ("prompt", self.prompts or []):
            for one in listed:
                name = str(one["name"])
                found[kind, name, seen[kind, name]] = one
                seen[kind, name] += 1
        return found


def object_in(parent: Json, key: str) -> Json:
    return dict(parent[key]) if isinstance(parent.get(key), dict) else {}


def self_description(greeting: Json) -> Json:
    about = object_in(greeting, "serverInfo")
    return {"instructions": greeting.get("instructions"), **{key: about.get(key) for key in ("title", "description")}}


def with_messages(session: Session, prompt: Json) -> Json:
    """A prompt's text is not in the list. It is fetched with a dummy for each argument that it needs."""
    arguments = prompt["arguments"] if isinstance(prompt.get("arguments"), list) else []
    dummies = {str(one.get("name")): "dummy" for one in arguments if isinstance(one, dict) and one.get("required")}
    with contextlib.suppress(BadAnswer):
        return prompt | {"text": session.request("prompts/get", name=prompt["name"], arguments=dummies).get("messages")}
    return prompt | {"text": None}


def read_prompts(session: Session, greeting: Json) -> list[Json]:
    """Clients ask only a server that says it has some."""
    if "prompts" not in object_in(greeting, "capabilities"):
        return []
    prompts, size = [], 0
    for prompt in session.list_all("prompts"):
        prompts.append(with_messages(session, prompt))
        if (size := size + len(json.dumps(prompts[-1]))) > MAX_MB << 20:
            raise BadAnswer(f"its prompts are more than {MAX_MB} MB")
    return prompts


def excerpt(text: str, start: int = 0) -> str:
    left = len(text) - start - MAX_SHOWN
    return "..." * (start > 0) + text[start : start + MAX_SHOWN] + f" ... and {left} more" * (left > 0)


def title(kind: str, name: str, repeat: int) -> str:
    return {"server": "the server", "tool": name, "prompt": f"prompt {name}"}[kind] + " (listed again)" * (repeat > 0)


def changes(subject: str, old: Json, new: Json) -> list[str]:
    """The model reads a schema too, so any change counts. A long text is shown from where it differs."""
    lines = []
    for key in sorted(old.keys() | new.keys()):
        was, now = (json.dumps(one.get(key), sort_keys=True) for one in (old, new))
        if was != now:
            start = len(os.path.commonprefix([was, now])) // (MAX_SHOWN // 2) * (MAX_SHOWN // 2)
            lines += [f"changed  {subject}: its {key}", f"    was {excerpt(was, start)}"]
            lines += [f"    now {excerpt(now, start)}"]
    return lines


def introduction(subject: str, entry: Json) -> list[str]:
    rest = {key: value for key, value in entry.items() if key not in ("name", "description")}
    lines = [f"new      {subject}: {excerpt(str(entry.get('description', '')))}"]
    return lines + [f"    its {key}: {excerpt(json.dumps(value, sort_keys=True))}" for key, value in rest.items()]


def differences(old_listing: Listing, new_listing: Listing) -> list[str]:
    old, new = old_listing.entries(), new_listing.entries()
    added, gone = sorted(new.keys() - old.keys()), sorted(old.keys() - new.keys())
    lines = [line for key in added for line in introduction(title(*key), new[key])]
    lines += [f"gone     {title(*key)}" for key in gone]
    for key in sorted(old.keys() & new.keys()):
        lines += changes(title(*key), old[key], new[key])
    if old_listing.prompts is None or new_listing.prompts is None:
        lines.append("unknown  its prompts, which it did not list")
    unread = [one["name"] for one in new_listing.prompts or [] if one.get("text", "") is None]
    lines += [f"unknown  the text of prompt {name}, which it did not give" for name in unread]
    return lines
