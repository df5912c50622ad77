// Converts messages to and from JSON. Bytes are stored as base64 and URLs as text, both of which the SDK accepts. A
// `$types` field on the message records each original type, so that loading can restore it.

import { invalid } from '../errors.js';

export type Json = Readonly<Record<string, unknown>>;

type Path = readonly (string | number)[];

const MAX_DEPTH = 256;
const BYTES_AT_ONCE = 8192;

export const isJson = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null;

// This avoids `Buffer`, because some runtimes for route handlers do not have it.
function toBase64(bytes: Uint8Array): string {
  let binary = '';
  for (let at = 0; at < bytes.length; at += BYTES_AT_ONCE)
    binary += Reflect.apply(
      String.fromCharCode,
      null,
      bytes.subarray(at, at + BYTES_AT_ONCE),
    ) as string;
  return btoa(binary);
}

function fromBase64(text: string): Uint8Array {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

const hasBuffer = typeof Buffer !== 'undefined';

const REVIVERS = new Map<unknown, (text: string) => unknown>([
  ['URL', (text) => new URL(text)],
  ['Uint8Array', fromBase64],
  ['ArrayBuffer', (text) => fromBase64(text).buffer],
  ['Buffer', (text) => (hasBuffer ? Buffer.from(text, 'base64') : fromBase64(text))],
]);

/** Converts a URL or bytes to text. It checks the type's tag, because `instanceof` fails across realms. */
function asText(value: object): { type: string; text: string } | undefined {
  const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (type === 'URL') return { type, text: (value as URL).href };
  if (type === 'ArrayBuffer') return { type, text: toBase64(new Uint8Array(value as ArrayBuffer)) };
  if (type !== 'Uint8Array') return undefined;
  const isBuffer = hasBuffer && Buffer.isBuffer(value);
  return { type: isBuffer ? 'Buffer' : type, text: toBase64(value as Uint8Array) };
}

export function encode(message: unknown, index: number): Json {
  const field = `messages[${index}]`;
  if (!isJson(message) || typeof message.role !== 'string')
    throw invalid(`${field} must be a message, with a role.`);
  const types: { path: Path; type: string }[] = [];

  const plain = (value: unknown, path: Path): unknown => {
    if (!isJson(value)) return value;
    if (path.length > MAX_DEPTH) throw invalid(`${field} holds itself, or is nested too deeply.`);
    const typed = asText(value);
    if (typed) {
      types.push({ path, type: typed.type });
      return typed.text;
    }
    if (ArrayBuffer.isView(value) || value instanceof Blob)
      throw invalid(`${field}.${path.join('.')} would not survive as JSON. Make it a Uint8Array.`);
    if (typeof value.toJSON === 'function') return JSON.parse(JSON.stringify(value));
    if (Array.isArray(value)) return value.map((item, at) => plain(item, [...path, at]));
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [key, plain(inner, [...path, key])]),
    );
  };
  const fields = plain({ ...message, $types: undefined }, []) as Json;
  return { ...fields, $types: types.length > 0 ? types : undefined };
}

/** Restores one value to the type that `$types` gives. Anyone may have written `$types`, so bad items are ignored. */
function revive(message: Json, { path, type }: Json): void {
  let holder: unknown;
  let value: unknown = message;
  let key = '';
  for (const step of Array.isArray(path) ? path : []) {
    [holder, key] = [value, String(step)];
    value = isJson(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined;
  }
  const reviver = REVIVERS.get(type);
  if (!reviver || !isJson(holder) || typeof value !== 'string') return;
  try {
    Object.defineProperty(holder, key, { value: reviver(value) });
  } catch {
    // The text is not valid for that type, so it stays a string.
  }
}

export function decode({ $types, ...message }: Json): Json {
  if (Array.isArray($types)) for (const note of $types.filter(isJson)) revive(message, note);
  return message;
}

/** A context leaves out Anthropic's signatures that an erasure has made invalid, although the stored message has them. */
const SIGNATURES = new Set(['signature', 'redactedData']);

function areEqual(a: unknown, b: unknown, field?: string): boolean {
  if (!isJson(a) || !isJson(b)) return a === b || JSON.stringify(a) === JSON.stringify(b);
  const keys = new Set([...Object.keys(a), ...Object.keys(b)]);
  const own = (value: Json, key: string): unknown =>
    Object.hasOwn(value, key) ? value[key] : undefined;
  return (
    Array.isArray(a) === Array.isArray(b) &&
    [...keys].every(
      (key) =>
        (field === 'anthropic' && SIGNATURES.has(key)) || areEqual(own(a, key), own(b, key), key),
    )
  );
}

/** Whether two messages are the same JSON, ignoring the order of keys and the class that holds their bytes. */
export const isSame = (a: Json, b: Json | undefined): boolean =>
  b !== undefined && areEqual({ ...a, $types: undefined }, { ...b, $types: undefined });
