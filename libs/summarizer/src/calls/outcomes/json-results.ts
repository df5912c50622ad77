// Decides whether a JSON result reports a failure. Only top-level fields are read, since nested ones are data.

import { isFields, jsonIn, type Fields } from '#formats';

/** What the call asked for: a file's content, a record such as an order, or anything else. */
export type Target = 'file' | 'record' | 'other';

const FAILED =
  /^(?:err(?:or|ored)?|fail(?:ed|ure)?|denied|rejected|refused|declined|forbidden|unauthori[sz]ed|invalid|not.?found|time(?:d.?)?out)$/i;
const WORKED = /^(?:ok|success(?:ful)?|succeeded)$/i;
const STATUS = /^(?:status|state|result|outcome|type)$/;
const HTTP_STATUS = /^(?:(?:http)?status(?:code)?|(?:http|response|error)?code)$/;
const EXIT_CODE = /^(?:exit(?:code|status)|returncode|errcode)$/;
const ERROR = /^(?:err|errors?|error(?:message|msg|code)|exception)$/;
/** Matches the names of fields that describe the response itself. Any other field counts as data. */
const ENVELOPE =
  /^(?:message|msg|reason|details?|description|hint|title|path|instance|timestamp|retry\w*|documentationurl|jsonrpc|(?:request|trace|correlation)id)$/;

function parsed(text: string): Fields | undefined {
  if (!text.startsWith('{')) return undefined;
  // Tools written in Python often return a dictionary as Python prints it.
  const json = text.startsWith("{'")
    ? text.replace(
        /'([^'\\]*(?:\\.[^'\\]*)*)'?|"[^"\\]*(?:\\.[^"\\]*)*"?|\b(True|False|None)\b/g,
        (whole, quoted?: string, word?: string) =>
          quoted === undefined
            ? (word?.replace('None', 'null').toLowerCase() ?? whole)
            : JSON.stringify(quoted),
      )
    : text;
  const value = jsonIn(json);
  return isFields(value) ? value : undefined;
}

const isEmpty = (value: unknown): boolean =>
  !value ||
  (typeof value === 'object'
    ? Object.keys(value).length === 0
    : typeof value === 'string' && /^(?:none|null|ok|0)$/i.test(value));

/** Whether a JSON tool result reports a failure. Returns undefined if the text is not a JSON object. */
export function jsonSaysFailed(text: string, target: Target): boolean | undefined {
  const whole = parsed(text);
  if (!whole) return undefined;
  // Some tools wrap their response in a single `result` or `response` field.
  const [only, ...others] = Object.entries(whole);
  const isWrapped =
    target === 'other' && others.length === 0 && /^(?:result|response)$/.test(only?.[0] ?? '');
  const fields = isWrapped && isFields(only?.[1]) ? only[1] : whole;
  const members = Object.entries(fields).map(([name, value]) => ({
    name: name.replace(/[_-]/g, '').toLowerCase(),
    value,
  }));
  const has = (pattern: RegExp, test: (value: unknown) => boolean): boolean =>
    members.some(({ name, value }) => pattern.test(name) && test(value));
  const hasStatus = (pattern: RegExp): boolean =>
    has(STATUS, (value) => typeof value === 'string' && pattern.test(value));
  const hasError = has(ERROR, (value) => !isEmpty(value));
  const hasData = members.some(
    ({ name, value }) =>
      !isEmpty(value) &&
      ![WORKED, STATUS, HTTP_STATUS, ERROR, ENVELOPE].some((pattern) => pattern.test(name)),
  );
  if (target === 'file') return hasError && !hasData;

  if (has(WORKED, (value) => value === false) || has(/^iserror$/, (value) => value === true))
    return true;
  if (has(EXIT_CODE, (value) => typeof value === 'number' && value !== 0)) return true;
  if (has(WORKED, (value) => value === true) || hasStatus(WORKED)) return false;
  // A record that was looked up, such as a job, may have a failed status even though the lookup succeeded.
  if (target === 'record' && hasData && hasStatus(/./) && !hasStatus(/^error$/i)) return false;
  if (target === 'record' && 'id' in fields && !('jsonrpc' in fields)) return false;
  return (
    hasError ||
    hasStatus(FAILED) ||
    has(HTTP_STATUS, (value) =>
      /^[45]\d\d(?: \D|$)/.test(
        typeof value === 'number' || typeof value === 'string' ? String(value) : '',
      ),
    )
  );
}
