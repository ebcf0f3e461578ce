import type { IncomingMessage, ServerResponse } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { type Caller, createVerifier } from "./caller.js";
import { mayCall } from "./ledger.js";
import { createServer } from "./server.js";
import { mcpPath, readSettings } from "./settings.js";
import { tools } from "./tools/index.js";

export type Middleware = (request: IncomingMessage, response: ServerResponse, next: () => void) => Promise<void>;

/** Serves /mcp, and passes other requests on. Mount it ahead of any body parser. */
export function createHandler(env: Record<string, string | undefined> = process.env): Middleware {
  const settings = readSettings(env);
  const verify = createVerifier(settings);
  const onerror = (error: Error) => console.error("waid:", error.message);

  // A request's server holds only the token's tool, and that only if the ledger allows it.
  const mcp = createMcpHandler(
    async ({ authInfo }) => {
      const caller = authInfo?.extra as Caller;
      const allowed = await mayCall(settings.ledgerFile, caller);
      return createServer(allowed ? tools.filter(({ name }) => name === caller.tool) : [], caller);
    },
    { onerror },
  );
  const serve = toNodeHandler(mcp, { onerror });

  return async (request, response, next) => {
    if (request.url?.split("?")[0] !== mcpPath) return next();
    const token = /^Bearer (\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
    const caller = await verify(token).catch((error: Error) => console.warn("waid: refused a token:", error.message));
    if (!caller) {
      response.writeHead(401, { "WWW-Authenticate": "Bearer" }).end("This needs a token that ICE signed for this app.\n");
      return;
    }
    await serve(Object.assign(request, { auth: { token, clientId: caller.sub, scopes: [], extra: caller } }), response);
  };
}
