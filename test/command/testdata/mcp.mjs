// Drives `lspfleet mcp` with the official TypeScript SDK, in the shop.
// Usage: node mcp.mjs SDK_PREFIX LSPFLEET
import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";

const [prefix, command] = process.argv.slice(2);
const require = createRequire(prefix + "/");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "test", version: "1" });
const transport = new StdioClientTransport({ command, args: ["mcp"], env: process.env });
await client.connect(transport);

const send = (args, signal) => client.callTool({ name: "lsp", arguments: args }, undefined, { signal, timeout: 120_000 });
const done = new Set();
async function call(args, text) {
  const result = await send(args);
  assert.ok(!result.isError, JSON.stringify(result));
  assert.match(result.content[0].text, text);
  assert.equal(result.structuredContent.action, args.action);
  done.add(args.action);
  return result.structuredContent;
}
const gopls = async () => (await call({ action: "status" }, /^gopls: /)).servers[0];

// The one tool.
const { tools } = await client.listTools();
assert.deepEqual(tools.map((tool) => [tool.name, tool.annotations.readOnlyHint]), [["lsp", true]]);
assert.match(client.getInstructions(), /language servers for: go \(\.go\)/);
assert.ok(client.getInstructions().includes(process.cwd()));
assert.equal((await gopls()).state, "not_started");

// Every action.
const total = { path: "cart/cart.go", symbol: "Total" };
await call({ action: "symbols", path: total.path }, /func Total/);
const { locations } = await call({ action: "definition", path: "main.go", line: 5, symbol: "Total" }, /^cart\/cart.go:10:6: /);
assert.deepEqual([locations[0].path, locations[0].line, locations[0].end_column], [total.path, 10, 11]);
await call({ action: "references", ...total }, /main.go:5:28: /);
await call({ action: "hover", ...total }, /sums the prices/);
await call({ action: "diagnostics", path: "main.go" }, /^no diagnostics/);
await call({ action: "search", symbol: "Pricer" }, /type Pricer interface/);
await call({ action: "implementation", ...total, symbol: "Pricer" }, /type Item/);
await call({ action: "callers", ...total }, /\[main\]/);
await call({ action: "callees", ...total }, /\[Price\]/);

// Errors are the tool's, not the protocol's.
for (const [args, code] of [[{ action: "rename" }, "invalid_argument"], [undefined, "invalid_argument"], [{ action: "symbols", path: "../a.go" }, "denied"]]) {
  const result = await send(args);
  assert.deepEqual([result.isError, result.structuredContent.code], [true, code]);
  assert.ok(result.content[0].text.startsWith(code + ": "));
}

// The same server sees a file come, and change, that it was never asked about.
fs.writeFileSync("extra.go", 'package main\n\nimport "shop/cart"\n\nvar first = cart.Total(nil)\n');
await call({ action: "references", ...total }, /extra.go:5:18: /);
fs.appendFileSync("extra.go", "var second = cart.Total(nil)\n");
await call({ action: "references", ...total }, /6: var second/);
assert.equal((await gopls()).starts, 1);

// A frozen gopls never answers, so only a cancellation that reaches the engine
// gets it discarded. One that overtakes its call does not, hence the loop.
const read = (path) => {
  try {
    return fs.readFileSync(path, "utf8");
  } catch {
    return "";
  }
};
const servers = fs.readdirSync("/proc").filter((pid) =>
  read(`/proc/${pid}/comm`) === "gopls\n" && read(`/proc/${pid}/environ`).includes(`TMPDIR=${process.env.TMPDIR}/`));
assert.notEqual(servers.length, 0);
servers.forEach((pid) => process.kill(Number(pid), "SIGSTOP"));
for (let state = "ready"; state === "ready"; ) {
  const controller = new AbortController();
  const pending = send({ action: "hover", ...total }, controller.signal);
  await gopls();
  controller.abort();
  await assert.rejects(pending, /abort/i);
  ({ state } = await gopls());
}
assert.doesNotMatch((await gopls()).last_error ?? "", /timeout/);
await call({ action: "hover", ...total }, /sums the prices/);
await call({ action: "stop" }, /not_started/);
assert.deepEqual(done, new Set(tools[0].inputSchema.properties.action.enum));

// With a server running, the end of standard input is enough. The SDK's own
// close would follow it with signals.
await call({ action: "symbols", path: "main.go" }, /func main/);
const child = transport._process;
const exit = new Promise((resolve) => child.once("exit", (...status) => resolve(status)));
child.stdin.end();
assert.deepEqual(await exit, [0, null]);
console.log("passed");
