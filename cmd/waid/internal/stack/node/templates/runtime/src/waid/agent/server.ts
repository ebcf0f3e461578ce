import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import type { Caller } from "./caller.js";
import { type Tool, ToolError } from "./tool.js";

/** Without a caller, the server can only list its tools. */
export function createServer(tools: Tool[], caller?: Caller): McpServer {
  const server = new McpServer({ name: "waid", version: "1" }, { capabilities: { tools: {} } });
  for (const tool of tools) {
    const definition = { description: tool.description, inputSchema: tool.input, annotations: tool.annotations };
    server.registerTool(tool.name, definition, async (input, context) => {
      if (!caller) return failure("There is no caller.");
      try {
        const answer = await tool.run(input, caller, context.mcpReq.signal);
        return { content: [{ type: "text", text: JSON.stringify(answer ?? null) }] };
      } catch (error) {
        if (error instanceof ToolError) return failure(error.message);
        console.error(`waid: ${tool.name} failed:`, error);
        return failure("The tool failed. The app's log has the cause.");
      }
    });
  }
  return server;
}

function failure(text: string): CallToolResult {
  return { isError: true, content: [{ type: "text", text }] };
}
