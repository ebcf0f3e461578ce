export const mcpPath = "/mcp";

export interface Settings {
  iceUrl: string;
  /** The URL that was synced, which is the audience of ICE's tokens. */
  mcpUrl: string;
  /** OWNER/NAME. */
  app: string;
  mode: string;
  ledgerFile: string;
}

/** Nothing that a token is checked against has a default. */
export function readSettings(env: Record<string, string | undefined>): Settings {
  const need = (name: string, meaning: string) => {
    const value = env[name]?.trim();
    if (!value) throw new Error(`${name} is not set: give ${meaning}`);
    return value.replace(/\/+$/, "");
  };
  return {
    iceUrl: need("WAID_ICE_URL", "ICE's public URL"),
    mcpUrl: env.WAID_MCP_URL?.trim() || need("WAID_WEB_URL", "the app's base URL, as synced") + mcpPath,
    app: need("WAID_APP", "the app's OWNER/NAME in ICE"),
    mode: need("WAID_MODE", "development, staging or production"),
    ledgerFile: env.WAID_LEDGER || "waid/mcp/curation.json",
  };
}
