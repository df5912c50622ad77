import { validateSync } from 'class-validator';
import { fieldsOf, type Dto, type Field, type FieldSchema } from './fields.js';

/** Makes the error for a field that is missing or wrong. `complaint` is a phrase such as "must be a string". */
export type Refuse = (name: string, complaint: string) => Error;

/** Whether a value is an unsafe integer, which class-validator accepts, or a string too huge for it to measure cheaply. */
function isFarTooLarge(value: unknown, { type, items, maxLength }: FieldSchema): boolean {
  if (items && Array.isArray(value)) return value.some((item) => isFarTooLarge(item, items));
  if (type === 'integer') return typeof value === 'number' && value > Number.MAX_SAFE_INTEGER;
  return typeof value === 'string' && typeof maxLength === 'number' && value.length > maxLength;
}

/** Builds and validates an instance of a class. It avoids class-transformer, which would alter keys inside messages. */
export function validated<Fields extends object>(
  dto: Dto<Fields>,
  given: ReadonlyMap<string, unknown>,
  refuse: Refuse,
): Fields {
  const instance = new dto();
  const values = instance as Record<string, unknown>;
  const fields = fieldsOf(dto);
  if (fields.size === 0) return instance;
  const refusal = (name: string, { expected }: Field): Error =>
    refuse(name, `${values[name] === undefined ? 'is missing: it ' : ''}must be ${expected}`);

  for (const [name, field] of fields) {
    const value = given.get(name);
    if (value !== undefined && (value !== null || field.keepsNull)) values[name] = value;
    if (isFarTooLarge(value, field.schema)) throw refusal(name, field);
  }
  const errors = validateSync(instance, { forbidUnknownValues: false });
  for (const [name, field] of fields)
    if (errors.some(({ property }) => property === name)) throw refusal(name, field);
  return instance;
}

/** Converts a query parameter to its field's type. Text that cannot be converted is returned for validation to refuse. */
export function fromText(text: string, { type }: FieldSchema = {}): unknown {
  if (type === 'array') return [...new Set(text.split(','))];
  if (type === 'boolean' && (text === 'true' || text === 'false')) return text === 'true';
  const isNumeric =
    type === 'integer' ? /^\d+$/.test(text) : type === 'number' && /^\d+(\.\d+)?$/.test(text);
  return isNumeric ? Number(text) : text;
}
