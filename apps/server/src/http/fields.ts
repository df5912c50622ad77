// One decorator declares a request's field to the validator and to the OpenAPI document alike.

import { applyDecorators } from '@nestjs/common';
import { ApiProperty, type ApiPropertyOptions } from '@nestjs/swagger';
import { isBoolean, isIn, isInt, isObject, isString, ValidateBy } from 'class-validator';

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

const FIELDS = Symbol('fields');

export function fieldsOf(dto: object): ReadonlyMap<string, FieldType> {
  return (Reflect.getMetadata(FIELDS, dto) as Map<string, FieldType> | undefined) ?? new Map();
}

function field(required: boolean, type: FieldType, description: string): PropertyDecorator {
  return applyDecorators(
    (target: object, name: string | symbol): void => {
      Reflect.defineMetadata(FIELDS, new Map([...fieldsOf(target), [String(name), type]]), target);
    },
    ApiProperty({ ...type.schema, description, required } as ApiPropertyOptions),
    ValidateBy({
      name: 'field',
      validator: {
        validate: (value: unknown) => (value === undefined ? !required : type.accepts(value)),
        // Nothing of the value goes in here: class-validator reads `$` in a message as a template.
        defaultMessage: (input) =>
          `${input?.value === undefined ? 'is missing: it ' : ''}must be ${type.expected}`,
      },
    }),
  );
}

export const Required = (type: FieldType, description: string): PropertyDecorator =>
  field(true, type, description);

export const Optional = (type: FieldType, description: string): PropertyDecorator =>
  field(false, type, description);

export const text = (maxLength = 4096): FieldType => ({
  expected: `a string of at most ${maxLength} characters, and not blank`,
  accepts: (value) => isString(value) && value.length <= maxLength && value.trim() !== '',
  schema: { type: 'string', maxLength },
});

export const anyText: FieldType = {
  expected: 'a string',
  accepts: isString,
  schema: { type: 'string' },
};

export const whole = (minimum = 0, maximum?: number): FieldType => ({
  expected: `a whole number ${maximum === undefined ? `of ${minimum} or more` : `from ${minimum} to ${maximum}`}`,
  accepts: (value) =>
    isInt(value) &&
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
  accepts: isBoolean,
  schema: { type: 'boolean' },
  fromQuery: (word) => (word === 'true' || word === 'false' ? word === 'true' : word),
};

export const choice = (choices: readonly string[]): FieldType => ({
  expected: `one of ${choices.join(', ')}`,
  accepts: (value) => isIn(value, choices),
  schema: { type: 'string', enum: [...choices] },
});

/** For a query, where they have commas between them. */
export const someOf = (choices: readonly string[]): FieldType => ({
  expected: `one or more of ${choices.join(', ')}`,
  accepts: (value) => Array.isArray(value) && value.every((one) => isIn(one, choices)),
  schema: { type: 'string', example: choices[0] },
  fromQuery: (words) => [...new Set(words.split(','))],
});

export const object: FieldType = {
  expected: 'an object',
  accepts: isObject,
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
