// Gives OpenClaw's model the tools that search and read the chat's stored history.

import { TOOL_PREFIX, TOOLS } from '../../kit/plugin/tools.js';
import type { Tool, ToolContext } from './api.js';
import type { ChatState } from './chat-states.js';
import { senderOfTurn } from './sender.js';
import type { Service } from './service.js';

export const TOOL_NAMES = TOOLS.map(({ name }) => TOOL_PREFIX + name);

/** `stateOf` is asked at each call, because a chat's state may be dropped and made again between two calls. */
export function toolsFor(service: Service, context: ToolContext, stateOf: () => ChatState): Tool[] {
  return TOOLS.map(({ name, title, description, inputSchema }) => ({
    name: TOOL_PREFIX + name,
    label: title,
    description,
    parameters: inputSchema,
    // Behind OpenClaw's tool search, the model would not learn that a summary's citations can be opened.
    catalogMode: 'direct-only',
    async execute(_id, input) {
      const state = stateOf();
      const person = senderOfTurn(state, context);
      const { text, failed } = await service.callTool(state, { name, input }, person);
      if (failed) throw new Error(text);
      return { content: [{ type: 'text', text }], details: {} };
    },
  }));
}
