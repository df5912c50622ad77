import { isPrintable, LIMITS, Problem, type Append, type NewMessage, type NewState } from '#domain';
import {
  detectFormat,
  findCodec,
  isApiMessage,
  readMessage,
  readState,
  readUsage,
  type Reading,
} from '#formats';
import { limitedBody } from '../../platform/storage/bodies.js';
import { elementsSent, textSent } from '../../platform/http/request-reader.js';
import type { AppendDto } from './messages.dto.js';

export function newMessage(
  format: string,
  text: string,
  value: unknown,
  field: string,
): NewMessage {
  return messageAsRead(readMessage(format, value, field), text, field);
}

export function messageAsRead(
  { facts, claims, settings, replacement, prompt }: Reading,
  text: string,
  field: string,
): NewMessage {
  return {
    body: limitedBody(text, field),
    facts,
    claims,
    replacement:
      replacement &&
      ((target) => {
        const made = replacement(target, text);
        return { facts: made.facts, body: limitedBody(made.text, field) };
      }),
    settings: settings && {
      ...settings,
      patch(other) {
        const fields = other && (JSON.parse(Buffer.from(other.body.content).toString()) as object);
        return newState('patch', JSON.stringify({ ...fields, ...settings.patch }));
      },
    },
    prompt:
      prompt &&
      ((base, held) => {
        const patch = prompt(base, held);
        return patch === undefined ? undefined : newState('patch', patch);
      }),
  };
}

/** Only a tool writes its own format. Whoever else adds to the session has an API's messages. */
export function formatOfAppend({ format, messages }: AppendDto, usual: string): string {
  if (format !== undefined) return format;
  const isFromElsewhere =
    findCodec(usual)?.kind === 'tool' && messages.length > 0 && messages.every(isApiMessage);
  return isFromElsewhere ? detectFormat(messages, []) : usual;
}

export function newState(mode: NewState['mode'], text: string): NewState {
  return { mode, body: limitedBody(text, 'state'), tokens: readState(text) };
}

function messageId(id: unknown, field: string): string | undefined {
  if (id === undefined || id === null) return undefined;
  if (typeof id === 'number' && Number.isSafeInteger(id)) return String(id);
  if (typeof id === 'string' && isPrintable(id, LIMITS.keyLength)) return id;
  throw new Problem(
    'invalid_request',
    `${field} must be a string of 1 to ${LIMITS.keyLength} characters without control characters, or a whole number below 2^53.`,
    { field },
  );
}

export function appendOf(request: AppendDto, format: string): Append {
  const { branch, ifVersion, ifEpoch, seen, replaceLast, meta, usage } = request;
  if (request.messages.length === 0 && !replaceLast) {
    throw new Problem(
      'invalid_request',
      '"messages" is empty. Send at least one, or "replaceLast".',
    );
  }
  if (meta && meta.length !== request.messages.length) {
    throw new Problem(
      'invalid_request',
      `"meta" has ${meta.length} items for ${request.messages.length} messages. Send one for each, null where there is none.`,
    );
  }
  const metaTexts = elementsSent(request, 'meta');
  const messages = elementsSent(request, 'messages').map((text, at): NewMessage => {
    const metaText = metaTexts[at] ?? 'null';
    return Object.assign(newMessage(format, text, request.messages[at], `messages[${at}]`), {
      id: messageId(meta?.[at]?.id, `meta[${at}].id`),
      meta: metaText === 'null' ? undefined : limitedBody(metaText, `meta[${at}]`),
    });
  });
  const counted = usage && {
    ...readUsage(usage),
    body: limitedBody(textSent(request, 'usage'), 'usage'),
  };
  return { branch, ifVersion, ifEpoch, seen, replaceLast, format, messages, usage: counted };
}

/** A decision is made again after a conflict. Checking and hashing its messages need not be. */
export function oncePerFormat<Value>(
  prepare: (format: string) => Value,
): (format: string) => Value {
  let last: { format: string; value: Value } | undefined;
  return (format) => {
    if (last?.format !== format) last = { format, value: prepare(format) };
    return last.value;
  };
}
