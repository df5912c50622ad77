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

export const range = (count) => Array.from({ length: count }, (_, index) => index);
