// Gives pi's model the tools that search and read the stored history.

import { TOOL_PREFIX, TOOLS } from '../../kit/plugin/tools.js';
import type { Pi } from './api.js';
import type { Recorder } from './recorder.js';

export function addTools(pi: Pi, recorder: Recorder): void {
  for (const { name, title, description, inputSchema } of TOOLS) {
    pi.registerTool({
      name: TOOL_PREFIX + name,
      label: title,
      description,
      promptSnippet: title,
      parameters: inputSchema,
      annotations: { readOnlyHint: true, openWorldHint: false },
      async execute(_id, input) {
        const { text, failed } = await recorder.callTool({ name, input });
        // pi marks a result as an error only if the tool throws.
        if (failed) throw new Error(text);
        return { content: [{ type: 'text', text }], details: undefined };
      },
    });
  }
}
