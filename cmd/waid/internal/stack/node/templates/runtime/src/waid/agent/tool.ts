import type { ToolAnnotations } from "@modelcontextprotocol/server";
import type { z } from "zod";
import type { Caller } from "./caller.js";

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  /** Such as purchase_order.create. The ledger's decision belongs to this name. */
  name: string;
  description: string;
  input: Input;
  annotations?: ToolAnnotations;
  /** What it returns is sent as JSON. What it throws is logged, and hidden unless it is a ToolError. */
  run(input: z.output<Input>, caller: Caller, signal: AbortSignal): unknown;
}

/** Gives `run` the type of the tool's input. */
export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool {
  return tool;
}

/** A failure whose message the calling agent may read. */
export class ToolError extends Error {}
