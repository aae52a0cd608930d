// Drives an MCP server over stdio with an official client: the `initialize` SDK or, with --modern,
// the client for revision 2026-07-28. The steps run in order over one connection, and each prints
// its result as one line of JSON.
//
// Exits 1 on a protocol failure and 2 on bad usage. A tool's own failure (isError) is a result.

import { pathToFileURL } from "node:url";

const USAGE = `usage: node client.mjs [--modern | --root FOLDER...] [STEP...] -- COMMAND ARG...
A step is --list, --call TOOL JSON, or --until TOOL TEXT, which calls it until its result has the text.`;
const INFO = { name: "mcp-launcher-tests", version: "1.0.0" };

async function callUntil(client, name, text) {
  const deadline = Date.now() + 30000;
  while (Date.now() < deadline) {
    const result = await client.callTool({ name, arguments: {} });
    if (JSON.stringify(result).includes(text)) return result;
  }
  throw new Error(`${name} never said ${text}`);
}

function parse(words) {
  const steps = [];
  const roots = [];
  let modern = false;
  while (words.length > 0) {
    const word = words.shift();
    if (word === "--modern") {
      modern = true;
    } else if (word === "--root" && words.length > 0) {
      roots.push({ uri: pathToFileURL(words.shift()).href });
    } else if (word === "--until" && words.length >= 2) {
      const [name, text] = words.splice(0, 2);
      steps.push((client) => callUntil(client, name, text));
    } else if (word === "--list") {
      steps.push((client) => client.listTools());
    } else if (word === "--call" && words.length >= 2) {
      const params = { name: words.shift(), arguments: JSON.parse(words.shift()) };
      steps.push((client) => client.callTool(params));
    } else if (word === "--" && words.length > 0) {
      const [command, ...args] = words;
      return { modern, roots, steps, server: { command, args, env: process.env, stderr: "inherit" } };
    } else {
      throw new Error(`unexpected or incomplete ${word}`);
    }
  }
  throw new Error("no command");
}

async function handshakeClient(server, roots) {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const { ListRootsRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  const client = new Client(INFO, { capabilities: roots.length > 0 ? { roots: {} } : {} });
  if (roots.length > 0) client.setRequestHandler(ListRootsRequestSchema, () => ({ roots }));
  return [client, new StdioClientTransport(server)];
}

async function modernClient(server) {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  // The stock transport sends server/discover to a second copy of the server and drops its stderr,
  // which would hide a refusal. A subclass keeps to one process.
  class OneProcess extends StdioClientTransport {}
  const options = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
  return [new Client(INFO, options), new OneProcess(server)];
}

function fail(error) {
  console.error(`client: ${error.message}${error.code ? ` (${error.code})` : ""}`);
  process.exitCode = 1;
}

let plan;
try {
  plan = parse(process.argv.slice(2));
} catch (error) {
  console.error(`client: ${error.message}\n${USAGE}`);
  process.exit(2);
}

const [client, transport] = await (plan.modern ? modernClient : handshakeClient)(plan.server, plan.roots);
// Catches stray output on stdout, though the modern client skips non-JSON lines without telling.
client.onerror = fail;
try {
  await client.connect(transport);
  for (const step of plan.steps) {
    console.log(JSON.stringify(await step(client)));
  }
} catch (error) {
  fail(error);
} finally {
  await client.close();
}
