// Builds lines of the coding agents' logs, with only the fields that the tests need.

const TIME = '2026-03-01T09:30:00.000Z';

export const jsonLines = (lines) =>
  lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join('');

const text = (words) => ({ type: 'text', text: words });

const claudeLine = (uuid, parentUuid, fields) => ({
  parentUuid,
  isSidechain: false,
  sessionId: 's1',
  uuid,
  timestamp: TIME,
  ...fields,
});

const claudeReply = (uuid, parent, id, block, { model = 'opus', ...fields } = {}) =>
  claudeLine(uuid, parent, {
    type: 'assistant',
    message: { id, role: 'assistant', model, content: [block] },
    ...fields,
  });

/** Lines of Claude Code. A message's text is its uuid, unless `content` is given. */
export const claude = {
  user: (uuid, parent, { content = uuid, ...fields } = {}) =>
    claudeLine(uuid, parent, { type: 'user', message: { role: 'user', content }, ...fields }),
  reply: (uuid, parent, id = uuid, fields = {}) =>
    claudeReply(uuid, parent, id, text(uuid), fields),
  thinking: (uuid, parent, id) =>
    claudeReply(uuid, parent, id, { type: 'thinking', thinking: '', signature: 'c2ln' }),
  call: (uuid, parent, id = uuid) =>
    claudeReply(uuid, parent, id, { type: 'tool_use', id: uuid, name: 'Bash', input: {} }),
  result: (uuid, parent, call = parent, fields = {}) =>
    claude.user(uuid, parent, {
      content: [{ type: 'tool_result', tool_use_id: call, content: uuid }],
      ...fields,
    }),
  progress: (uuid, parent) => claudeLine(uuid, parent, { type: 'progress', data: {} }),
  boundary: (uuid, logicalParentUuid, compactMetadata = {}) =>
    claudeLine(uuid, null, {
      type: 'system',
      subtype: 'compact_boundary',
      logicalParentUuid,
      compactMetadata,
    }),
  summary: (uuid, parent) => claude.user(uuid, parent, { isCompactSummary: true }),
  title: { type: 'summary', summary: 'A title', leafUuid: 'elsewhere' },
};

const piLine = (type, id, parentId, fields) => ({ type, id, parentId, timestamp: TIME, ...fields });

/** Lines of pi. In version 1 of its format, they have neither `id` nor `parentId`. */
export const pi = {
  header: (fields) => ({ type: 'session', id: 's1', timestamp: TIME, cwd: '/', ...fields }),
  line: piLine,
  user: (id, parent, content = id) =>
    piLine('message', id, parent, { message: { role: 'user', content } }),
  reply: (id, parent, message = {}) =>
    piLine('message', id, parent, {
      message: { role: 'assistant', content: [text(id)], stopReason: 'stop', ...message },
    }),
  call: (id, parent, message) =>
    pi.reply(id, parent, {
      content: [{ type: 'toolCall', id, name: 'bash', arguments: {} }],
      ...message,
    }),
  result: (id, parent, toolCallId = parent) =>
    piLine('message', id, parent, {
      message: { role: 'toolResult', toolCallId, content: [text(id)], isError: false },
    }),
  withoutIds: (lines) => lines.map((line) => ({ ...line, id: undefined, parentId: undefined })),
};

const codexLine = (type, payload) => ({ timestamp: TIME, type, payload });

export const item = {
  message: (role, words) => ({
    type: 'message',
    role,
    content: [{ type: role === 'assistant' ? 'output_text' : 'input_text', text: words }],
  }),
  reasoning: { type: 'reasoning', summary: [], encrypted_content: 'gAAA' },
  call: (id) => ({ type: 'function_call', call_id: id, name: 'shell', arguments: '{}' }),
  output: (id, output = `${id} done`) => ({ type: 'function_call_output', call_id: id, output }),
};

export const codex = {
  line: codexLine,
  header: (text) => codexLine('session_meta', { id: 's1', base_instructions: { text } }),
  item: (payload) => codexLine('response_item', payload),
  event: (type, fields) => codexLine('event_msg', { type, ...fields }),
  prompt: (message) => [
    codex.item(item.message('user', message)),
    codex.event('user_message', { message }),
  ],
  reply: (message) => [
    codex.event('agent_message', { message }),
    codex.item(item.message('assistant', message)),
  ],
};
