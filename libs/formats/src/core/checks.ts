// Strict readers for parsed JSON. Each `…At` function throws if the value at the path `field` has the wrong type.

import { isFields, type Fields } from './fields.js';

/** Thrown when a field is invalid for its format. `field` is its path in the message, such as `.role`. */
export class FormatMismatch extends Error {
  constructor(
    readonly field: string,
    reason: string,
  ) {
    super(reason);
  }
}

/** Returns the result of `read`, or undefined if it throws a `FormatMismatch`. */
export function tryRead<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof FormatMismatch) return undefined;
    throw error;
  }
}

export function objectAt(value: unknown, field: string): Fields {
  if (isFields(value)) return value;
  throw new FormatMismatch(field, 'must be an object');
}

export function stringAt(value: unknown, field: string): string {
  if (typeof value === 'string') return value;
  throw new FormatMismatch(field, value === undefined ? 'is missing' : 'must be a string');
}

export function arrayAt<Item>(
  value: unknown,
  field: string,
  read: (element: unknown, field: string) => Item,
): Item[] {
  if (!Array.isArray(value)) throw new FormatMismatch(field, 'must be an array');
  return value.map((element, index) => read(element, `${field}[${index}]`));
}

export function oneOf<Value>(
  choices: Readonly<Record<string, Value>>,
  value: unknown,
  field: string,
): Value {
  const name = stringAt(value, field);
  if (Object.hasOwn(choices, name)) return choices[name] as Value;
  throw new FormatMismatch(field, `must be one of ${Object.keys(choices).join(', ')}`);
}
