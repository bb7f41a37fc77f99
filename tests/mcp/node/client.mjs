// Drives a server with the official TypeScript client, and prints what came back as JSON.
// Usage: node client.mjs URL < calls.json, or node client.mjs COMMAND ARGUMENT... < calls.json
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [target, ...args] = process.argv.slice(2);
const transport = target.startsWith("http://")
  ? new StreamableHTTPClientTransport(new URL(target))
  : new StdioClientTransport({ command: target, args, env: process.env });

const client = new Client({ name: "ruleout-tests", version: "1.0.0" });
const errors = [];
client.onerror = (error) => errors.push(String(error));
await client.connect(transport);
await client.ping();
const { tools } = await client.listTools();
const results = [];
for (const [name, values] of JSON.parse(readFileSync(0, "utf8"))) {
  results.push(await client.callTool({ name, arguments: values }));
}
const server = client.getServerVersion().name;
console.log(JSON.stringify({ server, tools: tools.map((tool) => tool.name), results, errors }));
await client.close();
