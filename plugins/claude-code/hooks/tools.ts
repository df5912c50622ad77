// Gives the model the tools that search and read the stored history. `install` writes their definitions to commands.json.

import type { EngineInterface, EventOf, ResultOf } from 'claude-code';
import { commandsOf, messageOf, send } from './requests.ts';

/** Claude Code names a plugin's tools as if they came from an MCP server with the plugin's name. */
const PREFIX = 'mcp__anabranch__';

const registered = new Set<string>();

export async function addTools($: EngineInterface): Promise<void> {
  // Without a transcript, nothing is stored that could be searched.
  if ((await $.session.info()).transcriptPath === '') return;
  try {
    for (const { name, description, inputSchema } of (await commandsOf($)).tools) {
      // A deferred tool's description is hidden, so the model would not learn that citations can be opened.
      await $.tool.register({ name, description, inputSchema, isDeferred: false });
      registered.add(PREFIX + name);
    }
  } catch (error) {
    if (/already has an MCP server/.test(messageOf(error)))
      $.ui.log(
        'The model cannot search this conversation, because one of your MCP servers is named "anabranch". Give that server another name.',
      );
  }
}

export const isOurTool = (name: string): boolean => registered.has(name);

export async function callTool(
  $: EngineInterface,
  call: EventOf['tool.call'],
): Promise<ResultOf['tool.call']> {
  const name = call.tool.slice(PREFIX.length);
  try {
    // The event has the call's arguments among fields of Claude Code's own.
    const { inputSchema } = (await commandsOf($)).tools.find((one) => one.name === name)!;
    const input = Object.fromEntries(
      Object.entries(call).filter(([field]) => Object.hasOwn(inputSchema.properties, field)),
    );
    const { text, failed } = await send($, { event: 'tool', tool: { name, input } });
    return failed ? { deny: text } : { result: text };
  } catch (error) {
    return { deny: `Anabranch could not run: ${messageOf(error)}` };
  }
}
