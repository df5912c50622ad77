// A request to a model as a flat list, so that two requests can be compared whatever their API.

const textOf = (content) =>
  typeof content === 'string'
    ? content
    : (content ?? []).map((block) => block.text ?? `[${block.type}]`).join('\n');

/** Providers take a call's arguments with any white space. */
const normalJson = (text) => JSON.stringify(JSON.parse(text));

function stepsOfItem(item) {
  if (item.type === 'function_call')
    return [{ call: item.name, id: item.call_id, input: normalJson(item.arguments) }];
  if (item.type === 'function_call_output')
    return [{ result: textOf(item.output), id: item.call_id }];
  if (item.role === 'tool') return [{ result: textOf(item.content), id: item.tool_call_id }];
  if (item.type !== undefined && item.type !== 'message') return [{ item: item.type }];

  const text = textOf(item.content);
  const calls = (item.tool_calls ?? []).map(({ id, function: tool }) => ({
    call: tool.name,
    id,
    input: normalJson(tool.arguments),
  }));
  const role = item.role === 'developer' ? 'system' : item.role;
  return [...(text === '' ? [] : [{ [role]: text }]), ...calls];
}

/** For Chat Completions and Responses: `{ system }`, `{ user }`, `{ assistant }`, `{ call }` and `{ result }`, in order. */
export const stepsOf = ({ instructions, input, messages }) => [
  ...(instructions ? [{ system: instructions }] : []),
  ...(messages ?? input).flatMap(stepsOfItem),
];
