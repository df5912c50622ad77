// The codec for ShareGPT-style data sets, including the fields that LLaMA-Factory and Hermes add.

import { LIMITS } from '#domain';
import { elementsOf, membersOf, nestsDeeperThan, withMembers } from '#json';
import { FormatMismatch, stringAt, tryRead } from '../core/checks.js';
import type { Codec } from '../core/codec.js';
import type { Conversation, DocumentMessage } from '../core/document.js';
import { fieldsIn, isAbsent, objectsIn, stringIn, type Fields } from '../core/fields.js';
import { jsonIn } from '../json/lenient.js';
import { missingContentIn } from '../shared/missing-parts.js';
import { defaultIds, exactInputs, kindOf, namesItsCalls, view } from './turns.js';
import { structure } from './structure.js';

const LISTS = ['conversations', 'conversation'];
const MEDIA_FIELDS = ['image', 'images', 'video', 'videos', 'audio', 'audios'];

const isTurn = (turn: Fields): boolean =>
  'value' in turn && kindOf({ from: turn.from }) !== undefined;

/** Whether the object is a turn, with `from` or with `role` and `content`. One with `created` is from the Goose agent. */
const isAnyTurn = (turn: Fields): boolean =>
  isTurn(turn) || ('content' in turn && !('created' in turn) && kindOf(turn) !== undefined);

/** Returns the field that contains the turns. A `messages` list counts only if its turns have `from`. */
function listOf(document: Fields): string | undefined {
  const turnsIn = (name: string): Fields[] => objectsIn(document[name]);
  if (turnsIn('messages').some(isTurn)) return 'messages';
  const isRequest = Array.isArray(document.messages) || 'role' in document;
  return isRequest ? undefined : LISTS.find((name) => turnsIn(name).some(isAnyTurn));
}

const isOutput = (turn: Fields | undefined): boolean =>
  turn !== undefined && ['result', 'output'].includes(kindOf(turn) ?? '');

/**
 * Adds `tool_call_ids` to each tool output whose calls could not be inferred from that output alone, as after parallel calls.
 * ShareGPT's outputs do not name their calls, and a stored turn is later read without its neighbours.
 */
function withCallIds(turns: readonly Fields[], texts: readonly string[]): DocumentMessage[] {
  let calls: string[] = [];
  let answered = 0;
  return turns.map((turn, at) => {
    const text = texts[at] ?? '';
    if (!isOutput(turn)) {
      const parts = tryRead(() => view(turn).parts) ?? [];
      [calls, answered] = [parts.flatMap((part) => (part.type === 'call' ? part.id : [])), 0];
      return { text };
    }
    const ids = calls.slice(answered, isOutput(turns[at + 1]) ? answered + 1 : undefined);
    answered++;
    const isDefault = namesItsCalls(turn) || ids.join() === defaultIds(turn).join();
    return { text: isDefault ? text : withMembers(text, { tool_call_ids: JSON.stringify(ids) }) };
  });
}

/** Returns the JSON text of the list of tools, which data sets usually encode inside a string. */
function toolsIn(tools: unknown, exact: string | undefined): string | undefined {
  if (isAbsent(tools) || tools === '') return undefined;
  const text = stringIn(tools)?.trim() ?? exact ?? '';
  const list = nestsDeeperThan(text, LIMITS.nesting) ? undefined : jsonIn(text);
  if (Array.isArray(list)) return list.length > 0 ? text : undefined;
  throw new FormatMismatch('.tools', 'must be a list of tools, or its JSON in a string');
}

function read(text: string, value: unknown): Conversation {
  const [document, members] = [fieldsIn(value), membersOf(text)];
  const field = listOf(document) ?? '';
  const turns = objectsIn(document[field]);
  // A leading system turn takes precedence over the `system` field.
  const systemField = 'system' in document ? 'system' : 'system_prompt';
  const hasSystem = kindOf(turns[0] ?? {}) !== 'system' && Boolean(document[systemField]);
  const state = withMembers('{}', {
    system: hasSystem ? JSON.stringify(stringAt(document[systemField], systemField)) : undefined,
    tools: toolsIn(document.tools, members.get('tools')),
  });

  const warnings = missingContentIn(turns.flatMap((turn) => tryRead(() => view(turn).parts) ?? []));
  for (const name of MEDIA_FIELDS) {
    if ([document[name] ?? []].flat().length > 0)
      warnings.push(`The media in "${name}" are not imported. The text keeps its tags for them.`);
  }
  if (!isAbsent(document.chosen ?? document.rejected))
    warnings.push('The replies in "chosen" and "rejected" are not imported.');
  const used = [field, 'tools', 'title', ...(hasSystem ? [systemField] : [])];
  return {
    field,
    messages: withCallIds(turns, [...elementsOf(members.get(field) ?? '[]')]),
    title: stringIn(document.title),
    time: document.timestamp,
    state: state === '{}' ? undefined : state,
    ignored: [...members.keys()].filter((name) => !used.includes(name)),
    warnings,
  };
}

export const shareGpt: Codec = {
  name: 'sharegpt',
  kind: 'tool',
  structure,
  resembles: isTurn,
  view,
  textMessage: (role, value) => JSON.stringify({ from: role === 'user' ? 'human' : 'gpt', value }),
  exactInputs,
  // Conversations get no id (`idOf`), because ids in data sets, such as "1", are not unique enough to name sessions.
  document: { owns: (document) => listOf(fieldsIn(document)) !== undefined, read },
};
