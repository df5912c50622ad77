// What a tool call asks for. Tools have no common schema, so this goes by what most of them do.

import { isFields, type CallPart } from '#formats';
import { bothEnds } from './error-lines.js';

export const SHELL_FIELD = /^(?:command|cmd|script)$/i;
/** These say how a call is to be run or shown, not what it does. */
const INCIDENTAL =
  /^(?:timeout(?:_ms)?|yield_time_ms|max_output_tokens|login|tty|justification|prefix_rule)$/;
const READS = /^(?:read|view|open|grep|glob)(?:_?files?)?$/i;
const PRINTS = /^(?:cat|nl|head|tail|sed -n) [^>]*$/;
const POLLS = /^(?:write_stdin|BashOutput|TaskOutput)$/;
const PLANS = /^(?:TodoWrite|update_plan)$/;
/** Parsing would round it. */
const LONG_NUMBER = /[:,[] ?-?\d{16}/;
const LONGEST = { subject: 600, other: 100 };

export function fieldsOf({ input }: CallPart): Record<string, unknown> {
  try {
    const parsed: unknown = JSON.parse(input);
    return isFields(parsed) ? parsed : {};
  } catch {
    // A free-form tool takes a patch or a script as it is, and a model can write broken JSON.
    return { input };
  }
}

export const stringsIn = (value: unknown): string[] =>
  [value].flat().filter((item) => typeof item === 'string');

export const commandOf = (call: CallPart): string =>
  Object.entries(fieldsOf(call))
    .flatMap(([name, value]) => (SHELL_FIELD.test(name) ? stringsIn(value) : []))
    .join(' ');

export const showsFiles = ({ name }: CallPart): boolean => READS.test(name);

export const printsFiles = (call: CallPart): boolean => PRINTS.test(commandOf(call));

/** The process that a call looks in on, and whether it also types something. */
export function pollOf(call: CallPart): { process: string; types: boolean } | undefined {
  if (!POLLS.test(call.name)) return undefined;
  const { session_id: session, bash_id: shell, task_id: task, chars } = fieldsOf(call);
  const id = session ?? shell ?? task;
  const isId = typeof id === 'string' || typeof id === 'number';
  return isId ? { process: String(id), types: Boolean(chars) } : undefined;
}

/** The steps that are left of the plan that a call writes down. Undefined for any other call. */
export function stepsLeftIn(call: CallPart): string[] | undefined {
  if (!PLANS.test(call.name)) return undefined;
  const { todos, plan } = fieldsOf(call);
  return [todos ?? plan]
    .flat()
    .filter(isFields)
    .filter(({ status }) => status !== 'completed')
    .flatMap(({ content, step }) => stringsIn(content ?? step));
}

/** The first text says what a call is about, so a file's new text must not crowd it out. */
function essentialsOf(call: CallPart, subjectOnly: boolean): string {
  const fields = fieldsOf(call);
  const isAsGiven = Object.keys(fields).length === 0 || fields.input === call.input;
  if (isAsGiven || LONG_NUMBER.test(call.input)) return call.input;
  const isShell = commandOf(call) !== '';
  const members = Object.entries(fields).filter(
    ([name]) => !INCIDENTAL.test(name) && !(isShell && name === 'description'),
  );
  const first = members.find(([, value]) => typeof value === 'string')?.[0];
  const isSubject = (name: string): boolean =>
    first === undefined || name === first || SHELL_FIELD.test(name) || /path$/i.test(name);
  const kept = members
    .filter(([name]) => !subjectOnly || isSubject(name))
    .map(([name, value]) => {
      const length = isSubject(name) ? LONGEST.subject : LONGEST.other;
      return [name, typeof value === 'string' ? bothEnds(value, length) : value];
    });
  return JSON.stringify(Object.fromEntries(kept));
}

/** On one line. If that is over `length`, all but its subject goes first. */
export function callText(call: CallPart, length: number): string {
  const whole = `${call.name}(${essentialsOf(call, false)})`;
  const text = whole.length <= length ? whole : `${call.name}(${essentialsOf(call, true)})`;
  return bothEnds(text, length).replace(/\s*[\r\n\u2028\u2029]\s*/g, ' ');
}

/** What a call is about: its command, or else a path, or else its first text. */
export function subjectOf(call: CallPart): string {
  const texts = Object.entries(fieldsOf(call)).filter(([, value]) => typeof value === 'string');
  const [, text = call.input] = texts.find(([name]) => /path$/i.test(name)) ?? texts[0] ?? [];
  return commandOf(call) || String(text);
}
