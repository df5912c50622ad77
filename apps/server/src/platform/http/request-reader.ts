import type { FastifyRequest } from 'fastify';
import { fieldsOf, fromText, StateDto, validated, type Dto } from '#contract';
import { LIMITS, Problem, quote } from '#domain';
import { checkNesting, checkSyntax, decodeUtf8, isFields, parseJson } from '#formats';
import { elementsOf, hasMoreElementsThan, membersOf, objectOf } from '#json';
import { checkBodySize } from '#session-store';

const CHEAP_TO_PARSE = 64 * 1024;

export interface ReadBody {
  readonly fields: object;
  /** The JSON text of each field, as it was sent. */
  readonly exactText: ReadonlyMap<string, string>;
}

const badField = (field: string, complaint: string): Problem =>
  new Problem('invalid_request', `"${field}" ${complaint}.`, { field });

function checked<Fields extends object>(
  dto: Dto<Fields>,
  given: [string, unknown][],
  noun: string,
): Fields {
  const fields = fieldsOf(dto);
  const [field] = given.find(([name]) => !fields.has(name)) ?? [];
  if (field === undefined) return validated(dto, new Map(given), badField);
  const known = fields.size > 0 ? [...fields.keys()].join(', ') : 'none';
  throw new Problem(
    'invalid_request',
    `This route has no ${noun} ${quote(field)}. It takes ${known}.`,
    { field },
  );
}

export function readQuery<Fields extends object>(
  dto: Dto<Fields>,
  { query }: FastifyRequest,
): Fields {
  const given = Object.entries(query as object).map(([name, value]): [string, unknown] => {
    if (typeof value === 'string') return [name, fromText(value, fieldsOf(dto).get(name)?.schema)];
    throw new Problem('invalid_request', `The parameter ${quote(name)} is given more than once.`);
  });
  return checked(dto, given, 'parameter');
}

export function readBody(dto: Dto, { body, headers }: FastifyRequest): ReadBody {
  const text = body instanceof Uint8Array ? decodeUtf8(body, 'The body').trim() : '';
  if (text === '') return { fields: checked(dto, [], 'field'), exactText: new Map() };
  if (!/^application\/([\w.-]+\+)?json\s*(;|$)/i.test(headers['content-type'] ?? '')) {
    throw new Problem(
      'unsupported_media_type',
      'Send the body with "Content-Type: application/json".',
    );
  }

  const exactText = withinLimits(text);
  const parsed = parseJson(dto === StateDto ? withEmptyState(text, exactText) : text, 'The body');
  if (!isFields(parsed)) throw new Problem('invalid_request', 'The body must be a JSON object.');
  return { fields: checked(dto, Object.entries(parsed), 'field'), exactText };
}

/** A state is checked and stored as text. A large one is not parsed, since that can take twenty times its size. */
function withEmptyState(text: string, fields: ReadonlyMap<string, string>): string {
  const state = fields.get('state') ?? '';
  if (state.length <= CHEAP_TO_PARSE || !state.startsWith('{')) return text;
  checkSyntax(text, 'The body');
  return objectOf(new Map([...fields, ['state', '{}']]));
}

/** Splits a body into its fields' texts, and checks the limits before a huge or deep text is parsed. */
function withinLimits(text: string): ReadonlyMap<string, string> {
  if (!text.startsWith('{') || hasMoreElementsThan(text, 100)) {
    throw new Problem('invalid_request', "The body must be a JSON object of this route's fields.");
  }
  let members: ReadonlyMap<string, string>;
  try {
    members = membersOf(text);
  } catch {
    throw new Problem('invalid_request', 'The body is not valid JSON: a name is not a string.');
  }
  for (const [name, value] of members) {
    const isList = value.startsWith('[');
    checkNesting(value, quote(name), isList ? 1 : 0);
    if (isList && hasMoreElementsThan(value, LIMITS.messagesPerAppend)) {
      throw new Problem(
        'too_large',
        `${quote(name)} has more than ${LIMITS.messagesPerAppend} items. Send them in parts.`,
      );
    }
    if (value.length > LIMITS.messageBytes) checkBodySizes(name, value);
  }
  // Check the whole text too, because `JSON.parse` also parses truncated and duplicate fields, which the loop skips.
  if (text.length > CHEAP_TO_PARSE) checkNesting(text, 'The body', 2);
  return members;
}

function checkBodySizes(name: string, value: string): void {
  const field = quote(name).slice(1, -1);
  if (value.startsWith('{')) checkBodySize(value, field);
  if (!value.startsWith('[')) return;
  for (const [at, element] of [...elementsOf(value)].entries())
    checkBodySize(element, `${field}[${at}]`);
}
