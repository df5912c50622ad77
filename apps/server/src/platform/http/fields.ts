// One decorator declares a request's field to the validator and to the OpenAPI document alike.

import { applyDecorators } from '@nestjs/common';
import { ApiProperty, type ApiPropertyOptions } from '@nestjs/swagger';
import { isFields } from '#formats';

export interface FieldType {
  /** Completes "must be …". */
  readonly expected: string;
  readonly accepts: (value: unknown) => boolean;
  readonly schema: ApiPropertyOptions;
  /** How a query parameter, which is always text, becomes a value. */
  readonly fromQuery?: (text: string) => unknown;
  /** `null` is checked like any other value, where otherwise it means the field was left out. */
  readonly keepsNull?: boolean;
}

export interface Field extends FieldType {
  readonly required: boolean;
}

const NO_FIELDS = new Map<string, Field>();
const declared = new WeakMap<object, ReadonlyMap<string, Field>>();

/** With those of the classes that it extends. */
export function fieldsOf(dto: object | null): ReadonlyMap<string, Field> {
  if (dto === null) return NO_FIELDS;
  return declared.get(dto) ?? fieldsOf(Object.getPrototypeOf(dto) as object | null);
}

function field(required: boolean, type: FieldType, description: string): PropertyDecorator {
  return applyDecorators(
    (target: object, name: string | symbol): void => {
      declared.set(target, new Map(fieldsOf(target)).set(String(name), { ...type, required }));
    },
    ApiProperty({ ...type.schema, description, required } as ApiPropertyOptions),
  );
}

export const Required = (type: FieldType, description: string): PropertyDecorator =>
  field(true, type, description);

export const Optional = (type: FieldType, description: string): PropertyDecorator =>
  field(false, type, description);

export const text = (maxLength = 4096): FieldType => ({
  expected: `a string of at most ${maxLength} characters, and not blank`,
  accepts: (value) => typeof value === 'string' && value.length <= maxLength && value.trim() !== '',
  schema: { type: 'string', maxLength },
});

export const anyText: FieldType = {
  expected: 'a string',
  accepts: (value) => typeof value === 'string',
  schema: { type: 'string' },
};

export const whole = (minimum = 0, maximum?: number): FieldType => ({
  expected: `a whole number ${maximum === undefined ? `of ${minimum} or more` : `from ${minimum} to ${maximum}`}`,
  accepts: (value) =>
    Number.isInteger(value) &&
    Number(value) >= minimum &&
    Number(value) <= (maximum ?? Number.MAX_SAFE_INTEGER),
  schema: { type: 'integer', minimum, maximum },
  fromQuery: (digits) => (/^\d+$/.test(digits) ? Number(digits) : digits),
});

export const seconds: FieldType = {
  expected: 'a number of seconds from 0 to 600',
  accepts: (value) => typeof value === 'number' && value <= 600,
  schema: { type: 'number', minimum: 0, maximum: 600 },
  fromQuery: (digits) => (/^\d+(\.\d+)?$/.test(digits) ? Number(digits) : digits),
};

export const flag: FieldType = {
  expected: 'true or false',
  accepts: (value) => typeof value === 'boolean',
  schema: { type: 'boolean' },
  fromQuery: (word) => (word === 'true' || word === 'false' ? word === 'true' : word),
};

export const choice = (choices: readonly string[]): FieldType => ({
  expected: `one of ${choices.join(', ')}`,
  accepts: (value) => choices.includes(value as string),
  schema: { type: 'string', enum: [...choices] },
});

/** For a query, where they have commas between them. */
export const someOf = (choices: readonly string[]): FieldType => ({
  expected: `one or more of ${choices.join(', ')}`,
  accepts: (value) => Array.isArray(value) && value.every((one) => choices.includes(one as string)),
  schema: { type: 'string', example: choices[0] },
  fromQuery: (words) => [...new Set(words.split(','))],
});

export const object: FieldType = {
  expected: 'an object',
  accepts: isFields,
  schema: { type: 'object', additionalProperties: true },
};

export const anyJson: FieldType = { expected: 'JSON', accepts: () => true, schema: {} };

export const list = (of: FieldType, minItems: number, maxItems: number): FieldType => ({
  expected: `an array of ${minItems} to ${maxItems} items${of === anyJson ? '' : `, each ${of.expected}`}`,
  accepts: (value) =>
    Array.isArray(value) &&
    value.length >= minItems &&
    value.length <= maxItems &&
    value.every(of.accepts),
  schema: { type: 'array', items: of.schema as object, minItems, maxItems },
});

export const orNull = (type: FieldType): FieldType => ({
  expected: `${type.expected}, or null`,
  accepts: (value) => value === null || type.accepts(value),
  schema: { ...type.schema, nullable: true },
  keepsNull: true,
});
