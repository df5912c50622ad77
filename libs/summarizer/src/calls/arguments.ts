// Reads the arguments of a tool call. Tools share no schema, so this follows the most common conventions.

import { isFields, jsonIn, type CallPart, type Fields } from '#formats';
import { INLINE_FLAG, SHELLS } from './shell/commands.js';

const SHELL_FIELD = /^(?:commands?|cmd|command_?line|script)$/i;
const SHELL_TOOL = /^(?:bash|sh|shell|terminal|console|command|commands|cmd|exec|powershell)$/;
const POLL_TOOL = /^(?:write_stdin|BashOutput|TaskOutput)$/;

export function fieldsOf({ input }: CallPart): Fields {
  const parsed = jsonIn(input);
  // The input may not be JSON: free-form tools take a raw patch or script, and models can write broken JSON.
  if (parsed === undefined || typeof parsed === 'string') return { input: parsed ?? input };
  return isFields(parsed) ? parsed : {};
}

export const stringsIn = (value: unknown): string[] =>
  [value].flat().filter((item) => typeof item === 'string');

/** The words of a tool's name, in lower case, without the name of the MCP server that has the tool. */
export const wordsOfName = (name: string): string[] =>
  name
    .slice(name.startsWith('mcp__') ? name.lastIndexOf('__') : 0)
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .match(/[a-z\d]+/g) ?? [];

/** Returns the subcommand of a file-editing tool, such as `view`. Such tools put it in `command`, as shell tools do. */
export function editorVerbOf({ command, path }: Fields): string | undefined {
  return typeof command === 'string' && /^\w+$/.test(command) && path !== undefined
    ? command
    : undefined;
}

/** Joins an argv array into a command line. For `bash -c SCRIPT` it returns just the script. */
function commandLineOf(words: readonly string[]): string {
  const [program = '', flag = '', script] = words;
  const isShell = SHELLS.test(program.replace(/^.*[/\\]/, ''));
  if (script !== undefined && isShell && INLINE_FLAG.test(flag)) return script;
  if (words.length === 1) return program;
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(' ');
}

/** Returns a shell call's command as a person would type it, or '' if the tool is not a shell. */
export function commandOf(call: CallPart): string {
  const fields = fieldsOf(call);
  const isShell = wordsOfName(call.name).some((word) => SHELL_TOOL.test(word));
  if (!isShell && editorVerbOf(fields) !== undefined) return '';
  const [name, value] =
    Object.entries(fields).find(
      ([key]) => SHELL_FIELD.test(key) && (isShell || key !== 'script'),
    ) ?? [];
  if (name !== undefined)
    return name === 'commands' ? stringsIn(value).join('\n') : commandLineOf(stringsIn(value));
  return isShell && call.name !== 'exec' ? (stringsIn(fields.input ?? fields.code)[0] ?? '') : '';
}

/** For a call that polls a background process: the id of the process, and whether the call also sends it input. */
export function pollOf(call: CallPart): { process: string; types: boolean } | undefined {
  if (!POLL_TOOL.test(call.name)) return undefined;
  const { session_id: session, bash_id: shell, task_id: task, chars } = fieldsOf(call);
  const id = session ?? shell ?? task;
  const isId = typeof id === 'string' || typeof id === 'number';
  return isId ? { process: String(id), types: Boolean(chars) } : undefined;
}

/** Returns a call's main argument: its shell command, or else its path, or else its first string. */
export function subjectOf(call: CallPart): string {
  const texts = Object.entries(fieldsOf(call)).filter(([, value]) => typeof value === 'string');
  const [, text = call.input] = texts.find(([name]) => /path$/i.test(name)) ?? texts[0] ?? [];
  return commandOf(call) || String(text);
}
