import { z } from 'zod';
import { openAiSchemaRefusals } from './schema-rules.js';

const { strictObject: only, looseObject: atLeast, literal, discriminatedUnion: oneOf } = z;

const callId = z.string().min(1).max(40);
const toolName = z.string().regex(/^[\w-]{1,64}$/);
const speaker = z
  .string()
  .regex(/^[^\s<|\\/>]+$/)
  .optional();

const part = (type, value) =>
  only({ type: literal(type), [type]: value, prompt_cache_breakpoint: atLeast({}).optional() });
const text = part('text', z.string());
const image = part(
  'image_url',
  only({
    url: z.string().regex(/^(https?:\/\/|data:image\/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/])/),
    detail: z.enum(['auto', 'low', 'high']).optional(),
  }),
);
const audio = part('input_audio', only({ data: z.string(), format: z.enum(['wav', 'mp3']) }));
const file = part(
  'file',
  z.union([
    only({ file_id: z.string(), filename: z.string().optional() }),
    only({ file_data: z.string().regex(/^data:application\/pdf;base64,/), filename: z.string() }),
  ]),
);
const contentOf = (...parts) =>
  z.preprocess(
    (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content),
    z.array(oneOf('type', parts)).min(1),
  );

const call = (type, payload) =>
  only({
    id: callId,
    type: literal(type),
    [type]: only({ name: toolName, [payload]: z.string() }),
  });
const tool = (type, fields) =>
  only({
    type: literal(type),
    [type]: only({ name: toolName, description: z.string().optional(), ...fields }),
  });

const shape = z.object({
  system: z.undefined().optional(),
  tools: z
    .array(
      oneOf('type', [
        tool('function', {
          parameters: atLeast({ type: literal('object') }).optional(),
          strict: z.boolean().nullish(),
        }),
        tool('custom', { format: atLeast({}).optional() }),
      ]),
    )
    .min(1)
    .optional(),
  messages: z.array(
    oneOf('role', [
      only({ role: z.enum(['system', 'developer']), content: contentOf(text), name: speaker }),
      only({ role: literal('user'), content: contentOf(text, image, audio, file), name: speaker }),
      // A reply may be sent back as it came, with its annotations and nulls.
      only({
        role: literal('assistant'),
        content: contentOf(text, part('refusal', z.string())).nullish(),
        tool_calls: z
          .array(oneOf('type', [call('function', 'arguments'), call('custom', 'input')]))
          .min(1)
          .nullish(),
        name: speaker,
        refusal: z.string().nullish(),
        // OpenAI ignores this field, and some compatible servers require it.
        reasoning_content: z.string().nullish(),
        annotations: z.array(atLeast({})).nullish(),
        audio: only({ id: z.string() }).nullish(),
        function_call: only({ name: toolName, arguments: z.string() }).nullish(),
      }),
      // The SDK's type no longer has `name`, but the API still accepts it.
      only({
        role: literal('tool'),
        content: contentOf(text),
        tool_call_id: callId,
        name: speaker,
      }),
      only({ role: literal('function'), content: z.string().nullable(), name: toolName }),
    ]),
  ),
});

export function* openAiRefusals(request) {
  const misfit = shape.safeParse(request).error?.issues[0];
  if (misfit) return yield `${misfit.path.join('.')}: ${misfit.message}`;

  for (const one of request.tools ?? [])
    yield* openAiSchemaRefusals(one.function?.parameters ?? {});

  let asked = new Set();
  for (const message of request.messages) {
    if (message.role === 'tool') {
      if (!asked.delete(message.tool_call_id))
        yield 'a tool message must answer a preceding tool call';
      continue;
    }
    if (asked.size > 0) break;
    const { role, content, tool_calls: calls, function_call: oldCall, audio: spoken } = message;
    if (role === 'assistant' && (content ?? calls ?? oldCall ?? spoken ?? null) === null)
      yield 'content is required';
    asked = new Set(calls?.map(({ id }) => id));
    if (asked.size < calls?.length) yield 'the calls of one message must have different ids';
  }
  if (asked.size > 0) yield 'tool_calls must be followed by tool messages';
}
