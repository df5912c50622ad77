export type Fields = Readonly<Record<string, unknown>>;

/** Thrown when a field is invalid for its format. `field` is its path in the message, such as `.role`. */
export class FormatMismatch extends Error {
  constructor(
    readonly field: string,
    reason: string,
  ) {
    super(reason);
  }
}

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isAbsent = (value: unknown): value is null | undefined =>
  value === undefined || value === null;

export const fieldsIn = (value: unknown): Fields => (isFields(value) ? value : {});

export const stringIn = (value: unknown): string | undefined =>
  typeof value === 'string' ? value : undefined;

export const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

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
