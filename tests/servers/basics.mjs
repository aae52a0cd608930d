// What every runtime must manage in the jail: a thread, a child, a file and, given a URL, TLS.
// Node, Deno and Bun all run this.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import process from "node:process";
import { isMainThread, parentPort, Worker } from "node:worker_threads";

if (isMainThread) {
  const worker = new Worker(new URL(import.meta.url));
  console.log((await once(worker, "message"))[0]);
  await worker.terminate();
  console.log(execFileSync("echo", ["child"]).toString().trim());
  const file = `${mkdtempSync(`${tmpdir()}/ordinary`)}/file`;
  writeFileSync(file, "file");
  // To another file system, where a runtime falls back on sendfile.
  const copy = `${mkdtempSync("/dev/shm/ordinary")}/file`;
  copyFileSync(file, copy);
  console.log(readFileSync(copy, "utf8"));
  for (const url of process.argv.slice(2)) console.log(String((await fetch(url)).status));
  process.exit(0);
} else {
  parentPort.postMessage("thread");
}
