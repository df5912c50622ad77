// Reads a message's role, and checks that its content is allowed in that role.

import type { Role } from '#domain';
import { FormatMismatch, oneOf } from '../core/checks.js';
import { isAbsent, type Fields } from '../core/fields.js';
import type { Part } from '../core/view.js';

const ALIASES: Readonly<Record<string, Role>> = { developer: 'system', function: 'tool' };

/** Returns a function that reads a role field, which must be one of `names`. */
export function roleReader(
  ...names: (Role | 'developer' | 'function')[]
): (value: unknown, field: string) => Role {
  const roles = Object.fromEntries(names.map((name) => [name, ALIASES[name] ?? (name as Role)]));
  return (value, field) => oneOf(roles, value, field);
}

export function checkRole(role: Role, expected: Role, field: string): void {
  if (role !== expected) throw new FormatMismatch(field, `belongs only in the role ${expected}`);
}

/** Throws unless tool calls appear only in assistant messages, and tool results only in user messages. */
export function checkPartsForRole(parts: readonly Part[], role: Role, field: string): void {
  for (const [at, { type }] of parts.entries()) {
    if (type === 'call') checkRole(role, 'assistant', `${field}[${at}]`);
    if (type === 'result') checkRole(role, 'user', `${field}[${at}]`);
  }
}

/** Refuses OpenAI's `tool_calls` field in a format that would otherwise ignore it, and lose the calls. */
export function refuseToolCalls(message: Fields, format: string, at = ''): void {
  if (!isAbsent(message.tool_calls))
    throw new FormatMismatch(`${at}.tool_calls`, `is not how ${format} calls tools`);
}
