import type { Tool } from "../tool.js";

/** Every tool, each from its own file here. None can be called until the ledger exposes it. */
export const tools: Tool[] = [];
