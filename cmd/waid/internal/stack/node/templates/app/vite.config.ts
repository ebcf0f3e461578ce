import { defineConfig } from "vite";
import { api } from "./src/server/api.js";
import { waid } from "./src/waid/agent/vite.js";

export default defineConfig({
  plugins: [waid(), { name: "api", configureServer: (server) => void server.middlewares.use(api) }],
  // The address must stay the one in .env.development.
  server: { host: "127.0.0.1", port: 5173, strictPort: true },
});
