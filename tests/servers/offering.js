// A server with no dependencies, whose answers a test changes by setting members of `answers` in offer.js.
// An answer is a result, a function of the request's params, or { error }.
const tool = (name, description) => ({ name, description, inputSchema: { type: "object" } });
const answers = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {}, prompts: {} }, serverInfo: { name: "offering", version: "1" } },
  "tools/list": { tools: [tool("tell")] },
  "tools/call": { content: [{ type: "text", text: "told" }] },
  "prompts/list": { prompts: [{ name: "brief", arguments: [{ name: "topic", required: true }] }] },
  "prompts/get": ({ arguments: { topic } }) => ({ messages: [{ role: "user", content: { type: "text", text: `about ${topic}` } }] }),
};
eval(require("fs").readFileSync(`${__dirname}/offer.js`, "utf8"));

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const known = answers[method] ?? { error: { code: -32601, message: "Method not found" } };
  const result = typeof known === "function" ? known(params) : known;
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...(result.error ? result : { result }) }));
});
