// Lenient readers for parsed JSON. Each `…In` function returns {}, [] or undefined for a wrong type.

export type Fields = Readonly<Record<string, unknown>>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isAbsent = (value: unknown): value is null | undefined =>
  value === undefined || value === null;

export const fieldsIn = (value: unknown): Fields => (isFields(value) ? value : {});

export const stringIn = (value: unknown): string | undefined =>
  typeof value === 'string' ? value : undefined;

export const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Returns the elements of a list as objects, with {} for any element that is not one. */
export const objectsIn = (value: unknown): Fields[] => listIn(value).map(fieldsIn);

export const stringOrJson = (value: unknown): string => stringIn(value) ?? JSON.stringify(value);
