import { z } from 'zod';
import { anthropicSchemaRefusals } from './schema-rules.js';

const { strictObject: only, looseObject: atLeast, literal, discriminatedUnion: oneOf } = z;

const MAGIC = {
  'image/png': /^\x89PNG/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8/,
  'image/webp': /^RIFF.{4}WEBP/s,
};

const words = z.string().regex(/\S/, 'text must not be blank');
const callId = z.string().regex(/^[\w-]+$/);
const toolName = z.string().regex(/^[\w-]{1,128}$/);
const object = atLeast({});
const cache_control = only({
  type: literal('ephemeral'),
  ttl: z.enum(['5m', '1h']).optional(),
}).nullish();
const block = (type, fields) => only({ type: literal(type), cache_control, ...fields });

const base64 = z
  .string()
  .refine((data) => /^[A-Za-z0-9+/]+={0,2}$/.test(data), 'invalid base64 data');
const inline = (types) =>
  only({ type: literal('base64'), media_type: z.enum(types), data: base64 });
const elsewhere = [
  only({ type: literal('url'), url: z.string().regex(/^https?:\/\//) }),
  only({ type: literal('file'), file_id: words }),
];

/** Images are not decoded here, so bytes of no known type pass. */
function isAsDeclared({ media_type, data }) {
  const start = Buffer.from(data.slice(0, 16), 'base64').toString('latin1');
  return Object.entries(MAGIC).every(([type, magic]) => type === media_type || !magic.test(start));
}

const text = block('text', { text: words, citations: z.array(object).nullish() });
const image = block('image', {
  source: oneOf('type', [
    inline(Object.keys(MAGIC)).refine(isAsDeclared, 'the image does not match its media type'),
    ...elsewhere,
  ]),
  transformations: object.nullish(),
});
const document = block('document', {
  source: oneOf('type', [
    inline(['application/pdf']),
    only({ type: literal('text'), media_type: literal('text/plain'), data: z.string() }),
    atLeast({ type: literal('content') }),
    ...elsewhere,
  ]),
  title: z.string().nullish(),
  context: z.string().nullish(),
  citations: object.nullish(),
});
const shown = [text, image, document, atLeast({ type: literal('search_result') })];
const callFields = {
  id: callId,
  name: z.string().min(1).max(200),
  input: object,
  caller: object.optional(),
  toolset_name: z.string().nullish(),
};
const toolResult = block('tool_result', {
  tool_use_id: callId,
  content: z
    .array(
      oneOf('type', [...shown, atLeast({ type: z.enum(['tool_reference', 'browser_state']) })]),
    )
    .or(z.string())
    .optional(),
  is_error: z.boolean().optional(),
  status: z.enum(['running', 'completed', 'failed']).optional(),
  toolset_name: z.string().nullish(),
});
const SERVER_RESULTS = [
  'web_search',
  'web_fetch',
  'code_execution',
  'bash_code_execution',
  'text_editor_code_execution',
  'tool_search',
].map((tool) => `${tool}_tool_result`);

export const blocksOf = (content) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

const messageOf = (role, blocks) =>
  only({
    role: literal(role),
    content: z.preprocess(blocksOf, z.array(oneOf('type', blocks)).min(1)),
  });

const toolReference = only({ type: literal('tool_reference'), name: toolName });
const mcpReference = atLeast({ type: z.enum(['mcp_tool_reference', 'mcp_toolset_reference']) });
const toolDefinition = only({ type: literal('tool_definition'), definition: object });
const systemMessage = only({
  role: literal('system'),
  content: z
    .preprocess(
      blocksOf,
      z.array(
        oneOf('type', [
          text,
          block('tool_addition', {
            tool: oneOf('type', [toolReference, mcpReference, toolDefinition]),
          }),
          block('tool_removal', { tool: oneOf('type', [toolReference, mcpReference]) }),
        ]),
      ),
    )
    .optional(),
  output_config: only({
    effort: z.enum(['low', 'medium', 'high', 'xhigh', 'max']).nullish(),
  }).nullish(),
  clear_at: z.enum(['next_user_message', 'never']).nullish(),
});

const shape = z.object({
  system: z.preprocess(blocksOf, z.array(text)).optional(),
  tools: z
    .array(
      z.union([
        only({
          type: literal('custom').nullish(),
          name: toolName,
          description: z.string().optional(),
          input_schema: atLeast({ type: literal('object') }),
          input_examples: z.array(object).optional(),
          allowed_callers: z.array(z.string()).optional(),
          defer_loading: z.boolean().optional(),
          eager_input_streaming: z.boolean().nullish(),
          strict: z.boolean().optional(),
          cache_control,
        }),
        // Anthropic's built-in tools have types that end in a date.
        atLeast({ type: z.string().regex(/_\d{8}$/) }),
      ]),
    )
    .optional(),
  messages: z.array(
    oneOf('role', [
      systemMessage,
      messageOf('user', [...shown, toolResult, block('container_upload', { file_id: words })]),
      messageOf('assistant', [
        text,
        only({ type: literal('thinking'), thinking: z.string(), signature: words }),
        only({ type: literal('redacted_thinking'), data: words }),
        block('tool_use', callFields),
        block('server_tool_use', callFields),
        atLeast({ type: z.enum(SERVER_RESULTS), tool_use_id: callId }),
        atLeast({ type: literal('compaction') }),
      ]),
    ]),
  ),
});

export const isThinking = ({ type }) => type === 'thinking' || type === 'redacted_thinking';

/** Groups neighbouring messages of one role into a turn, as Anthropic does. Skips those that only set the effort. */
export function turnsOf(messages) {
  const turns = [];
  for (const { role, content = [] } of messages) {
    if (role === 'system' && content.length === 0) continue;
    if (turns.at(-1)?.role !== role) turns.push({ role, blocks: [] });
    turns.at(-1).blocks.push(...blocksOf(content));
  }
  return turns;
}

const ofType = (blocks, ...types) => blocks.filter(({ type }) => types.includes(type));
const repeats = (values) => new Set(values).size < values.length;

/** A `running` result keeps its call open, so that later turns can bring more results for it. */
function* pairingRefusals(turns, tools = []) {
  const names = new Map();
  const running = new Set();
  let asked = [];
  for (const { blocks } of turns) {
    const results = ofType(blocks, 'tool_result');
    const ids = results.map(({ tool_use_id }) => tool_use_id);
    const first = blocks.slice(0, results.length).map(({ tool_use_id }) => tool_use_id);
    if (asked.some((id) => !first.includes(id))) yield 'tool_use without tool_result after it';
    if (repeats(ids) || ids.some((id) => !asked.includes(id) && !running.has(id)))
      yield 'tool_result without its tool_use';
    if (first.includes(undefined)) yield 'tool_result blocks must come first';
    for (const { tool_use_id: id, status } of results) {
      running[status === 'running' ? 'add' : 'delete'](id);
      if (status !== 'running') continue;
      if (!tools.some(({ type }) => type === 'wait_20261101'))
        yield 'a running result needs the wait tool';
      if (!tools.some(({ name, input_schema }) => input_schema && name === names.get(id)))
        yield 'only a custom tool that the request defines can be running';
    }
    for (const { id, name } of ofType(blocks, 'tool_use')) names.set(id, name);
    asked = ofType(blocks, 'tool_use').map(({ id }) => id);
  }
}

function* systemRefusals(turns, { messages, tools = [] }) {
  for (const { role, content = [], output_config } of messages)
    if (role === 'system' && content.length === 0 && !output_config?.effort)
      yield 'a system message needs content or an output_config';
  const known = new Set(tools.map(({ name }) => name));
  for (const [at, { role, blocks }] of turns.entries()) {
    if (role !== 'system') continue;
    const before = turns[at - 1];
    if (before?.role !== 'user' && !SERVER_RESULTS.includes(before?.blocks.at(-1).type))
      yield "role 'system' must follow a user message";
    if (turns[at + 1]?.role === 'user') yield "role 'system' must precede an assistant message";
    for (const { tool } of ofType(blocks, 'tool_addition', 'tool_removal')) {
      if (tool.type === 'tool_reference' && !known.has(tool.name)) yield 'references unknown tool';
      known.add(tool.definition?.name);
      yield* anthropicSchemaRefusals(tool.definition?.input_schema ?? {});
    }
  }
}

/** A call of a server tool may stay open while the client sends results, but not past the next prompt. */
function* serverToolRefusals(turns) {
  const running = new Set();
  for (const { role, blocks } of turns) {
    for (const { type, id, tool_use_id } of blocks) {
      if (type === 'server_tool_use') running.add(id);
      if (SERVER_RESULTS.includes(type) && !running.delete(tool_use_id))
        yield 'a result without its server_tool_use';
      if (role === 'user' && type !== 'tool_result' && running.size > 0)
        yield 'server_tool_use without its result';
    }
  }
}

function* cacheRefusals({ tools = [], system = [] }, blocks) {
  const inner = ({ content }) => (Array.isArray(content) ? content : []);
  const lives = [...tools, ...blocksOf(system), ...blocks.flatMap((one) => [...inner(one), one])]
    .filter((one) => one.cache_control)
    .map((one) => one.cache_control.ttl ?? '5m');
  if (lives.length > 4) yield 'a maximum of 4 blocks with cache_control may be provided';
  if (String(lives).includes('5m,1h')) yield 'a ttl of 1h must not come after one of 5m';
}

export function* anthropicRefusals(request) {
  const misfit = shape.safeParse(request).error?.issues[0];
  if (misfit) return yield `${misfit.path.join('.')}: ${misfit.message}`;

  const turns = turnsOf(request.messages);
  const blocks = turns.flatMap((turn) => turn.blocks);
  if (turns[0]?.role !== 'user') yield 'the first message must use the user role';
  if (turns.at(-1)?.role === 'assistant') yield 'this model does not support prefill';
  if (repeats(ofType(blocks, 'tool_use', 'server_tool_use').map(({ id }) => id)))
    yield 'tool_use ids must be unique';
  yield* pairingRefusals(turns, request.tools);
  yield* systemRefusals(turns, request);
  yield* serverToolRefusals(turns);
  for (const { is_error, status, content = [] } of ofType(blocks, 'tool_result')) {
    const failed = is_error || status === 'failed';
    if (status && is_error !== undefined) yield 'status and is_error cannot be sent together';
    if (failed && content.length === 0) yield 'content cannot be empty if is_error is true';
    if (failed && blocksOf(content).some(({ type }) => type !== 'text'))
      yield 'all content must be text if is_error is true';
  }
  for (const turn of turns.filter((one) => one.blocks.some(isThinking))) {
    if (!isThinking(turn.blocks[0])) yield 'a turn with thinking must start with it';
    if (isThinking(turn.blocks.at(-1))) yield 'the final block of a turn cannot be thinking';
  }
  if (ofType(blocks, 'compaction').length > 1) yield 'only one compaction block is allowed';
  if (repeats((request.tools ?? []).map(({ name, type }) => name ?? type)))
    yield 'tool names must be unique';
  for (const { input_schema: schema = {} } of request.tools ?? [])
    yield* anthropicSchemaRefusals(schema);
  yield* cacheRefusals(request, blocks);
}
