// Parses an action that a model wrote as text in its reply: in a tag, in ReAct style, or in a code block.

import { isFields, jsonIn, membersIn } from '#formats';
import type { Observation } from './observations.js';

export interface Action {
  readonly name: string;
  readonly input: string;
  /** The text of the reply without the action. */
  readonly words: string;
  /** Set when the syntax can only be a tool call, as in `<execute>`. A plain code block might be meant for a person. */
  readonly isExplicit: boolean;
  /** Set when nothing follows the action in the reply. */
  readonly isLast: boolean;
}

type Call = Pick<Action, 'name' | 'input'>;

const TAG = /<(execute(?:_\w+)?|bash|shell|run_command|tool_call|function=[\w.-]+)>/;
const REACT =
  /^\**Action(?: \d+)?\**:\**[ \t]*(?:([\w.-]+)[ \t]*(?:\r?\n\s{0,9}\**Action Input\**:\**|(?=[[(])|:))?/m;
const ANSWERS = /^(?:finish|final.?answer)$/i;
const SHELL = /^(?:\w*bash\w*|sh|shell|zsh|console|terminal)$/i;
const PYTHON = /^(?:i?python3?|py)$/i;
/** Matches the commands of SWE-agent's editor, which are written like shell commands. */
const EDITOR_COMMAND = /^(?:create (\S+)$|(?:edit|insert)(?: [\d:]+)?\n([^]*)\nend_of_\w+$)/;

const call = (name: string, input: object): Call => ({ name, input: JSON.stringify(input) });

function shellCall(command: string, seen?: Observation): Call {
  const [, path, text] = (seen?.openFile !== undefined && EDITOR_COMMAND.exec(command)) || [];
  if (path !== undefined) return call('create', { path });
  return text === undefined
    ? call('bash', { command })
    : call('edit', { path: seen?.openFile, text });
}

function callInJson(json: string): Call | undefined {
  const fields = jsonIn(json);
  const name = isFields(fields) && (fields.name ?? fields.action ?? fields.tool);
  if (typeof name !== 'string') return undefined;
  const members = membersIn(json);
  const input = ['arguments', 'action_input', 'parameters', 'args', 'input']
    .map((key) => members.get(key))
    .find(Boolean);
  return { name, input: input?.startsWith('"') ? String(jsonIn(input)) : (input ?? '{}') };
}

function callInTag(tag: string, body: string): Call | undefined {
  if (tag === 'tool_call') return callInJson(body);
  if (tag.includes('python')) return call('python', { code: body });
  if (!tag.startsWith('function='))
    return tag.includes('browse') ? call('browse', { code: body }) : shellCall(body);
  const parameters = body
    .split('<parameter=')
    .slice(1)
    .map((piece) => {
      const end = piece.indexOf('>');
      const [value = ''] = piece.slice(end + 1).split('</parameter>');
      return [piece.slice(0, end), value.replace(/^\n|\n$/g, '')];
    });
  return call(tag.slice('function='.length), Object.fromEntries(parameters) as object);
}

function around(text: string, start: number, end: number): Pick<Action, 'words' | 'isLast'> {
  const rest = text.slice(end).trim();
  return { words: `${text.slice(0, start).trim()}\n\n${rest}`.trim(), isLast: rest === '' };
}

function taggedAction(text: string): Action | undefined {
  const opening = TAG.exec(text);
  const tag = opening?.[1];
  if (!opening || !tag) return undefined;
  const closing = `</${tag.split('=')[0] ?? ''}>`;
  // The closing tag may be missing, because some agents use it as the model's stop sequence.
  const found = text.indexOf(closing, opening.index);
  const end = found === -1 ? text.length : found;
  const made = callInTag(tag, text.slice(opening.index + opening[0].length, end).trim());
  const place = around(text, opening.index, end + closing.length);
  return made && { ...made, ...place, isExplicit: found !== -1 && place.isLast };
}

function reactAction(text: string): Action | undefined {
  const match = REACT.exec(text);
  if (!match) return undefined;
  const [label, name] = match;
  const body = (
    text.slice(match.index + label.length).split(/^(?:Observation|PAUSE)\b/m)[0] ?? ''
  ).trim();
  const input = body.replace(/^```\w*\n|\n```$/g, '').replace(/^[[(]([^]*)[\])]$/, '$1');
  const named =
    name !== undefined &&
    (SHELL.test(name) && !input.startsWith('{') ? shellCall(input) : { name, input });
  const made =
    named ||
    callInJson(input) ||
    (body === '' || body.includes('```') ? undefined : shellCall(body));
  return (
    made && {
      ...made,
      ...around(text, match.index, text.length),
      isExplicit: label.includes('Input'),
    }
  );
}

interface Block {
  readonly language: string;
  readonly code: string;
  readonly start: number;
  readonly end: number;
}

function blocksIn(text: string): Block[] {
  const blocks: Block[] = [];
  const opening = /```(\w*)[ \t]*\r?\n/g;
  const closing = /\n[ \t]*```(\w*)/g;
  for (let open; (open = opening.exec(text));) {
    closing.lastIndex = opening.lastIndex - 1;
    const close = closing.exec(text);
    if (!close) break;
    const [language = '', next = ''] = [open[1], close[1]];
    blocks.push({
      language,
      code: text.slice(opening.lastIndex, close.index).trim(),
      start: open.index,
      end: closing.lastIndex,
    });
    // If the "closing" fence names a shell, the model left its block unclosed and this fence opens the command.
    opening.lastIndex = SHELL.test(next) ? close.index : closing.lastIndex;
  }
  return blocks;
}

function fencedAction(text: string, seen?: Observation): Action | undefined {
  const blocks = blocksIn(text);
  const runnable = blocks.filter(
    ({ language }) => SHELL.test(language) || (seen?.runsAllBlocks && PYTHON.test(language)),
  );
  const chosen = runnable.length > 0 ? runnable : blocks.slice(-1);
  const [first] = chosen;
  if (!first) return undefined;
  const words = [...chosen, undefined].map((block, at) =>
    text.slice(chosen[at - 1]?.end ?? 0, block?.start).trim(),
  );
  const place = {
    words: words.filter(Boolean).join('\n\n'),
    isLast: words.at(-1) === '',
    isExplicit: false,
  };
  if (runnable.length <= 1 && first.language !== '' && !SHELL.test(first.language))
    return { ...(callInJson(first.code) ?? call(first.language, { code: first.code })), ...place };
  const commands = chosen.map(({ language, code }) =>
    PYTHON.test(language) ? `python <<'EOF'\n${code}\nEOF` : code,
  );
  return { ...shellCall(commands.join('\n'), seen), ...place };
}

/** Finds the tool call written in a reply's text. `seen` is the output that came back, which shows the agent's syntax. */
export function actionIn(text: string, seen?: Observation): Action | undefined {
  const fenced = fencedAction(text, seen);
  // A shell command may itself contain a tag or `Action:`, so that syntax counts as a call only outside the code block.
  const outside =
    fenced?.name === 'bash' && !TAG.test(fenced.words) && !/^\**Action Input/m.test(fenced.words);
  const action = outside ? fenced : (taggedAction(text) ?? reactAction(text) ?? fenced);
  return action && !ANSWERS.test(action.name) ? action : undefined;
}
