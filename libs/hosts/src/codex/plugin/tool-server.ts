// The MCP server through which Codex's model searches and reads the stored history. Codex has no other way to add a tool.

import { fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { HookProcess } from '../../kit/plugin/hook-process.js';
import { TOOLS } from '../../kit/plugin/tools.js';
import type { Reply, Request, ToolCall } from '../../kit/protocol.js';
import { Mailbox } from './mailbox.js';

/** Codex gives up on a call after 60 seconds. */
const TIMEOUT_MS = 55_000;

const NOT_STORED: Reply = {
  text: "Failed. Anabranch's hooks have not stored this conversation, so it has no history. Go on without this tool.",
  failed: true,
};

/** Codex says in each call's `_meta` which conversation it is from. For a sub-agent, `sessionId` is the main thread. */
async function answer(
  home: string,
  hook: readonly string[],
  tool: ToolCall,
  { sessionId, threadId }: Readonly<Record<string, unknown>> = {},
): Promise<Reply> {
  const thread = sessionId ?? threadId;
  const place = typeof thread === 'string' && (await new Mailbox(home, thread).get('place'));
  if (!place) return NOT_STORED;
  // Codex keeps a server for each open thread, so the hook process, which is far larger, lasts for only one call.
  const hookProcess = new HookProcess(hook);
  const request: Request = { ...place, event: 'tool', tool, pid: process.ppid };
  return hookProcess.send(request, TIMEOUT_MS).finally(() => hookProcess.close());
}

/** `home` is CODEX_HOME, and `hook` is the command line that runs `anabranch codex hook`. */
export function serveTools(home: string, hook: readonly string[]): void {
  serveStdio(() => {
    const server = new McpServer({ name: 'anabranch-history', version: '1' });
    for (const { name, title, description, inputSchema } of TOOLS) {
      const about = {
        title,
        description,
        inputSchema: fromJsonSchema<ToolCall['input']>(inputSchema),
        annotations: { readOnlyHint: true, openWorldHint: false },
      };
      server.registerTool(name, about, async (input, { mcpReq }) => {
        const { text, failed } = await answer(home, hook, { name, input }, mcpReq._meta);
        return { content: [{ type: 'text', text }], isError: failed };
      });
    }
    return server;
  });
}
