// What a chat server's users do, through the recipes of mcp-launcher-server(7), which lie beside this file.
// usage: node chat-users.mjs SCENE. It prints nothing on stdout unless the scene says so.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync, statSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { LAUNCHER, PROFILES, call, instance, stop } from "./backend.mjs";
import { download, erase, upload } from "./users.mjs";

const USERS = Array.from({ length: 20 }, (_, number) => `User ${number}@example.org`);
const [GREEDY, ERASED] = USERS;
const mark = (user) => `<secret of ${user}>`;
const text = (result) => result.content[0].text;
const note = (name, words) => ({ entities: [{ name, entityType: "note", observations: [words] }] });
const marksIn = (words) => words.match(/<secret of [^>]*>/g);
const recall = async (user) => marksIn(text(await call(user, "memory", "read_graph", {})));
const homes = () => JSON.parse(execFileSync(LAUNCHER, ["--profile=disconnected", "--plugin=memory", "--homes"]));

async function work(user, other) {
  await upload(user, "notes.txt", mark(user));
  const read = (path) => call(user, "files", "read_text_file", { path });
  assert.equal(text(await read("/uploads/notes.txt")), mark(user));
  assert.ok((await read(`/uploads/../${instance(other)}/notes.txt`)).isError);
  await call(user, "memory", "create_entities", note("mine", mark(user)));
  const name = text(await call(user, "report", "report", {}, { API_KEY: `key-${instance(user)}` }));
  assert.equal(statSync(`/srv/chat/output/${instance(user)}/${name}`).mode & 0o777, 0o600);
  assert.equal(String(await download(user, name)), `key-${instance(user)} ${mark(user)}`);
}

// Six notes of 2 MB pass the limit of 10, and stay under twice that.
async function passQuota(user) {
  for (let i = 0; i < 6; i++) await call(user, "memory", "create_entities", note(`big ${i}`, "x".repeat(2 ** 21)));
  const deadline = Date.now() + 60000;
  while (Date.now() < deadline) await call(user, "memory", "open_nodes", { names: ["mine"] });
}

async function overHttp(token, plugin, sessionId) {
  const url = new URL(`http://127.0.0.1:8931/${plugin}`);
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit, sessionId }));
  return client;
}

const SCENES = {
  async crowd() {
    for (const [i, user] of USERS.entries()) await work(user, USERS.at(i - 1));
    assert.equal(homes().filter((home) => home.running).length, USERS.length);
    await assert.rejects(passQuota(GREEDY), { launcherCode: "state-limit" });
    PROFILES.set("absent", "disconnected");
    await assert.rejects(call(GREEDY, "absent", "any", {}), { launcherCode: "no-plugin" });
    PROFILES.delete("absent");
    for (const user of USERS.slice(1)) assert.deepEqual(await recall(user), [mark(user)]);

    const planted = `/srv/chat/output/${instance(ERASED)}/link`;
    symlinkSync(`../${instance(GREEDY)}/report.txt`, planted);
    await assert.rejects(download(ERASED, "link"), { code: "ELOOP" });
    await erase(ERASED);
    assert.deepEqual(homes().map((home) => home.instance), USERS.filter((one) => one !== ERASED).map(instance).sort());
    console.log(instance(ERASED));
  },

  async lastUser() {
    const user = USERS.at(-1);
    assert.deepEqual(await recall(user), [mark(user)]);
    assert.equal(text(await call(user, "files", "read_text_file", { path: "/uploads/notes.txt" })), mark(user));
  },

  async gateway() {
    const [one, two] = [await overHttp("one", "memory"), await overHttp("two", "memory")];
    const graph = { name: "read_graph", arguments: {} };
    assert.deepEqual(marksIn(text(await one.callTool(graph))), [mark(USERS[2])]);
    assert.deepEqual(marksIn(text(await two.callTool(graph))), [mark(USERS[3])]);
    await assert.rejects(overHttp("wrong", "memory"), { code: 401 });
    await assert.rejects(overHttp("one", "sh"), { code: 404 });
    const thief = await overHttp("two", "memory", one.transport.sessionId);
    await assert.rejects(thief.callTool(graph), { code: 404 });
    const report = await overHttp("one", "report");
    await report.callTool({ name: "report", arguments: {} });
    assert.equal(String(await download(USERS[2], "report.txt")), `new-key ${mark(USERS[2])}`);
    for (const client of [one, two, report]) await client.transport.terminateSession();
    for (const client of [one, two, report, thief]) await client.close();
  },
};

try {
  await SCENES[process.argv[2]]();
} finally {
  await Promise.all(USERS.flatMap((user) => [...PROFILES.keys()].map((plugin) => stop(user, plugin))));
}
