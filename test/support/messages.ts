export const user = (content) => ({ role: 'user', content });

export const assistant = (content) => ({ role: 'assistant', content });

export const calls = (...ids) => ({
  role: 'assistant',
  content: null,
  tool_calls: ids.map((id) => ({
    id,
    type: 'function',
    function: { name: 'bash', arguments: JSON.stringify({ command: `run ${id}` }) },
  })),
});

export const result = (id, content = 'ok') => ({ role: 'tool', tool_call_id: id, content });

export const call = (id, name, input) => ({
  role: 'assistant',
  content: null,
  tool_calls: [{ id, type: 'function', function: { name, arguments: JSON.stringify(input) } }],
});

/** `toolUse` and `toolResult` build a tool call and its result in Anthropic's format. */
export const toolUse = (id) =>
  assistant([{ type: 'tool_use', id, name: 'bash', input: { command: `run ${id}` } }]);

export const toolResult = (id, fields) =>
  user([{ type: 'tool_result', tool_use_id: id, content: 'ok', ...fields }]);

export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** Builds alternating user and assistant messages `m1`, `m2`, …, each padded to about `tokens` tokens. */
export const turns = (count, { from = 1, tokens = 0 } = {}) =>
  range(count).map((at) =>
    ((from + at) % 2 ? user : assistant)(`m${from + at}${' pad'.repeat(Math.max(0, tokens - 1))}`),
  );

export const text = (words) => ({ type: 'text', text: words });

/** The first bytes of a PNG file, in base64. */
export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAAB';

export const imageBlock = (data = PNG, media_type = 'image/png') => ({
  type: 'image',
  source: { type: 'base64', media_type, data },
});

export const imagePart = (url = `data:image/png;base64,${PNG}`) => ({
  type: 'image_url',
  image_url: { url },
});
