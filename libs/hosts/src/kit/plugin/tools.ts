// The tools that every plugin gives its host's model. They are plain JSON Schema, so that a host can list them without
// starting the hook process, which runs them.

const neighbours = (which: string): object => ({
  type: 'integer',
  minimum: 0,
  maximum: 10,
  description: `How many ${which} messages to show. The default is 2.`,
});

export const TOOLS = [
  {
    name: 'search',
    title: 'Search the history',
    description:
      "Searches this conversation's whole stored history, which includes the messages, tool calls and results that a compaction or a merge has replaced with a summary. Use it when you need a detail that is no longer in your context, before you guess or ask again.",
    inputSchema: {
      type: 'object',
      properties: {
        query: {
          type: 'string',
          minLength: 1,
          description:
            'A hit has all of these words. Use a few distinctive ones, such as a name, a path or part of an error. "Quotes" make a phrase, and * after the start of a word matches any ending.',
        },
        scope: {
          type: 'string',
          enum: ['branch', 'session', 'project'],
          description:
            'By default "branch": this conversation. "session" adds its other branches, and what was undone. "project" adds the earlier conversations in this folder.',
        },
        role: { type: 'string', enum: ['user', 'assistant', 'tool'] },
        failed: { type: 'boolean', description: 'If true, only the results of failed tool calls.' },
        skip: {
          type: 'integer',
          minimum: 0,
          maximum: 200,
          description: 'The "next" of the page before.',
        },
      },
      required: ['query'],
      additionalProperties: false,
    },
  },
  {
    name: 'read_around',
    title: 'Read around an entry',
    description:
      'Opens an entry of the stored history: a search hit, or a citation such as [e12] in a summary or a briefing. Gives its text, and the messages before and after it.',
    inputSchema: {
      type: 'object',
      properties: {
        entry: { type: 'string', pattern: '^e\\d+$', description: 'An id such as e12.' },
        session: {
          type: 'string',
          minLength: 1,
          description: 'Only for an entry of another conversation: the "session" of the hit.',
        },
        before: neighbours('earlier'),
        after: neighbours('later'),
        find: {
          type: 'string',
          description: 'Words, such as your query. A long entry is shown from there.',
        },
        offset: {
          type: 'integer',
          minimum: 0,
          description: 'To read on in a long entry: its "next".',
        },
      },
      required: ['entry'],
      additionalProperties: false,
    },
  },
] as const;

export type ToolName = (typeof TOOLS)[number]['name'];

/** Goes before a tool's name in a host that keeps all tools in one namespace. */
export const TOOL_PREFIX = 'anabranch_';
