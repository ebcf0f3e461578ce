// waid runs this to learn of every tool, exposed or not. The list goes to a file, since an import may print.
import { writeFileSync } from "node:fs";
import { InMemoryTransport } from "@modelcontextprotocol/server";
import { createServer } from "./server.js";
import { mcpPath } from "./settings.js";
import { tools } from "./tools/index.js";

const [client, server] = InMemoryTransport.createLinkedPair();

client.onmessage = (answer) => {
  if (!("result" in answer)) {
    console.error(JSON.stringify(answer));
    process.exit(1);
  }
  writeFileSync(process.argv[2] ?? process.stdout.fd, JSON.stringify({ path: mcpPath, tools: answer.result.tools }));
  // An import may also hold a connection open.
  process.exit(0);
};

void createServer(tools)
  .connect(server)
  .then(() => client.send({ jsonrpc: "2.0", id: 1, method: "tools/list" }));
