import { Problem } from '#domain';
import { fieldsOf, type Dto } from './fields.js';
import { fromText, validated } from './validate.js';

/** Makes the error for a bad setting. It names the environment variable: `llmModel` becomes `ANABRANCH_LLM_MODEL`. */
export function badSetting(name: string, complaint: string): Problem {
  const variable = name.replace(/[A-Z]/g, '_$&').toUpperCase();
  return new Problem('invalid_request', `ANABRANCH_${variable} ${complaint}.`);
}

/** Converts and validates the settings that a class declares, from the text of flags or environment variables. */
export function readSettings<Fields extends object>(dto: Dto<Fields>, given: object): Fields {
  const values = Object.entries(given).map(([name, text]): [string, unknown] => {
    const schema = fieldsOf(dto).get(name)?.schema;
    if (typeof text !== 'string' || text === 'off') return [name, text];
    const isNumeric = schema?.type === 'integer' || schema?.type === 'number';
    return [name, isNumeric ? Number(text) : fromText(text, schema)];
  });
  return validated(dto, new Map(values), badSetting);
}

export function isWebAddress(text: unknown): boolean {
  const url = URL.canParse(String(text)) ? new URL(String(text)) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}
