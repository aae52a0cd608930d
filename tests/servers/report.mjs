// A server on the official SDK. It sums up the uploads in a private file, with the key that it was given.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "report", version: "1.0.0" });
server.registerTool("report", {}, () => {
  const texts = readdirSync("/uploads").map((name) => readFileSync(`/uploads/${name}`, "utf8"));
  writeFileSync("/output/report.txt", [process.env.API_KEY, ...texts].join(" "), { mode: 0o600 });
  return { content: [{ type: "text", text: "report.txt" }] };
});
await server.connect(new StdioServerTransport());
