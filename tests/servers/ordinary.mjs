// What Node servers ordinarily do. Throws if any of it fails.
import assert from "node:assert/strict";
import { execSync, fork } from "node:child_process";
import { lookup, resolve4 } from "node:dns/promises";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { Worker } from "node:worker_threads";

const reply = await fetch("https://api.open-meteo.com/v1/forecast?latitude=1&longitude=2");
assert.equal((await reply.json()).latitude, 1);
assert.deepEqual(await resolve4("v4.lab.test"), ["203.0.113.10"]);
assert.equal((await lookup(os.hostname())).address, "127.0.0.1");
assert.equal(execSync("echo hi | tr h H").toString(), "Hi\n");

const folder = fs.mkdtempSync(`${os.tmpdir()}/`);
const watcher = fs.watch(folder);
fs.writeFileSync(`${folder}/child.js`, "process.send(42)");
await once(watcher, "change");
watcher.close();
fs.cpSync(folder, `${os.homedir()}/copy`, { recursive: true, preserveTimestamps: true });
assert.equal((await once(fork(`${folder}/child.js`), "message"))[0], 42);
const script = "require('worker_threads').parentPort.postMessage(7)";
assert.equal((await once(new Worker(script, { eval: true }), "message"))[0], 7);
// Node 18 cannot; mcp-manifest(5) says so.
if (parseInt(process.versions.node) >= 20) {
  assert.equal((await once(new Worker(script, { eval: true, env: { ...process.env } }), "message"))[0], 7);
}

assert.equal(os.userInfo().username, "mcp-external");
assert.ok(os.networkInterfaces().eth0 && os.cpus().length && os.totalmem() && os.uptime());
assert.ok(Intl.DateTimeFormat().resolvedOptions().timeZone && process.memoryUsage().rss);
console.log("all done");
