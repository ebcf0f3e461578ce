import { loadEnv, type Plugin } from "vite";
import type { Middleware } from "./handler.js";
import { mcpPath } from "./settings.js";

/** Serves the tools on Vite's dev server, and follows edits to them. */
export function waid(): Plugin {
  return {
    name: "waid",
    configureServer(server) {
      const env = loadEnv(server.config.mode, server.config.envDir, "WAID_");
      const handlers = new WeakMap<object, Middleware>();
      server.middlewares.use(async (request, response, next) => {
        if (request.url?.split("?")[0] !== mcpPath) return next();
        try {
          const { createHandler } = await server.ssrLoadModule("/src/waid/agent/handler.ts");
          const handle: Middleware = handlers.get(createHandler) ?? createHandler(env);
          handlers.set(createHandler, handle);
          await handle(request, response, next);
        } catch (error) {
          next(error);
        }
      });
    },
  };
}
