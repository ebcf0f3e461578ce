// Serves the tools alone, for an app that has no server of its own.
import { createServer } from "node:http";
import { createHandler } from "./handler.js";

const handle = createHandler();
const { HOST = "127.0.0.1", PORT = "3000" } = process.env;

createServer((request, response) => void handle(request, response, () => response.writeHead(404).end())).listen(
  Number(PORT),
  HOST,
  () => console.log(`Listening on http://${HOST}:${PORT}`),
);
