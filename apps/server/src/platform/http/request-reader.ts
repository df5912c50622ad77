import type { Type } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { LIMITS, Problem, quote } from '#domain';
import { checkNesting, decodeUtf8, isFields, parseJson } from '#formats';
import { elementsOf, hasMoreElementsThan, membersOf } from '#json';
import { checkBodySize } from '../storage/bodies.js';
import { fieldsOf } from './fields.js';

const CHEAP_TO_PARSE = 64 * 1024;

const sentMembers = new WeakMap<object, ReadonlyMap<string, string>>();

/** The exact text of each field of a request's body. */
export const membersSent = (body: object): ReadonlyMap<string, string> =>
  sentMembers.get(body) ?? new Map();

export function textSent<Dto extends object>(body: Dto, field: keyof Dto & string): string {
  return membersSent(body).get(field) ?? 'null';
}

export function elementsSent<Dto extends object>(body: Dto, field: keyof Dto & string): string[] {
  return [...elementsOf(textSent(body, field))];
}

/** Nest's own pipe would drop and rewrite keys inside messages. */
function validated(type: Type<object>, given: [string, unknown][], noun: string): object {
  const dto = new type() as Record<string, unknown>;
  const fields = fieldsOf(dto);
  for (const [name, value] of given) {
    const field = fields.get(name);
    if (!field) {
      const known =
        fields.size > 0 ? `It takes ${[...fields.keys()].join(', ')}.` : 'It takes none.';
      throw new Problem('invalid_request', `This route has no ${noun} ${quote(name)}. ${known}`, {
        field: name,
      });
    }
    if (value !== null || field.keepsNull) dto[name] = value;
  }
  for (const [name, { required, accepts, expected }] of fields) {
    const value = dto[name];
    if (value === undefined ? !required : accepts(value)) continue;
    const complaint = `${value === undefined ? 'is missing: it ' : ''}must be ${expected}`;
    throw new Problem('invalid_request', `"${name}" ${complaint}.`, { field: name });
  }
  return dto;
}

export function readQuery(type: Type<object>, { query }: FastifyRequest): object {
  const fields = fieldsOf(type.prototype as object);
  const given = Object.entries(query as object).map(([name, value]): [string, unknown] => {
    if (typeof value === 'string') return [name, fields.get(name)?.fromQuery?.(value) ?? value];
    throw new Problem('invalid_request', `The parameter ${quote(name)} is given more than once.`);
  });
  return validated(type, given, 'parameter');
}

export function readBody(type: Type<object>, { body, headers }: FastifyRequest): object {
  const text = body instanceof Uint8Array ? decodeUtf8(body, 'The body').trim() : '';
  if (text === '') return validated(type, [], 'field');
  if (!/^application\/([\w.-]+\+)?json\s*(;|$)/i.test(headers['content-type'] ?? '')) {
    throw new Problem(
      'unsupported_media_type',
      'Send the body with "Content-Type: application/json".',
    );
  }

  const members = withinLimits(text);
  const parsed = parseJson(text, 'The body');
  if (!isFields(parsed)) throw new Problem('invalid_request', 'The body must be a JSON object.');
  const dto = validated(type, Object.entries(parsed), 'field');
  sentMembers.set(dto, members);
  return dto;
}

/** Before parsing, which is what a huge or deep text would make expensive. */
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
  // A field that is cut off, or that a later one of its name replaces, is parsed too.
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
