// What the providers' APIs refuse, for the stand-in. Each function gives the complaint, if there is one.

const blocksOf = ({ content }) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

function isWellFormed(value) {
  if (typeof value === 'string') return value.isWellFormed();
  return typeof value !== 'object' || value === null || Object.values(value).every(isWellFormed);
}

function anthropicRefusal({ messages }) {
  const turns = [];
  for (const message of messages) {
    if (!['user', 'assistant'].includes(message.role)) return `unexpected role ${message.role}`;
    if (turns.at(-1)?.role === message.role) turns.at(-1).blocks.push(...blocksOf(message));
    else turns.push({ role: message.role, blocks: [...blocksOf(message)] });
  }
  if (turns.at(-1).role === 'assistant') return 'this model does not support prefill';

  let asked = [];
  for (const { blocks } of turns) {
    const ofType = (wanted) => blocks.filter(({ type }) => type === wanted);
    if (blocks.length === 0 || ofType('text').some(({ text }) => text.trim() === ''))
      return 'text content blocks must be non-empty';
    const first = blocks.slice(0, asked.length).map(({ tool_use_id }) => tool_use_id);
    if (asked.some((id) => !first.includes(id))) return 'tool_use without tool_result after it';
    if (ofType('tool_result').length > asked.length) return 'tool_result without its tool_use';
    asked = ofType('tool_use').map(({ id }) => id);
  }
}

function openAiRefusal({ messages }) {
  let asked = [];
  for (const { role, content, tool_calls: calls, tool_call_id: answered } of messages) {
    if (role === 'tool') {
      if (!asked.includes(answered)) return 'a tool message must answer a preceding tool call';
      asked.splice(asked.indexOf(answered), 1);
      continue;
    }
    if (asked.length > 0) break;
    if (calls?.length === 0) return 'tool_calls is an empty array';
    if (!calls && (content ?? null) === null) return 'content is required';
    asked = calls?.map(({ id }) => id) ?? [];
  }
  if (asked.length > 0) return 'tool_calls must be followed by tool messages';
}

export function refusalOf(provider, body) {
  if (!(body.messages?.length > 0)) return 'at least one message is required';
  if (!isWellFormed(body)) return 'the body is not valid JSON: no low surrogate in string';
  return provider === 'anthropic' ? anthropicRefusal(body) : openAiRefusal(body);
}
