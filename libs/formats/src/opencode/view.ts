// Converts a message to what opencode sends to its model. A reply contains its calls, and each call its result.

import { FormatMismatch, objectAt, stringAt } from '../core/checks.js';
import { mediaKindOf } from '../core/content.js';
import { fieldsIn, objectsIn, stringIn, type Fields } from '../core/fields.js';
import {
  textPart,
  userMessage,
  type MediaPart,
  type MessageView,
  type Part,
  type ResultPart,
} from '../core/view.js';
import { typedBlocksAt, type TypedBlock } from '../shared/blocks.js';
import { roleReader } from '../shared/roles.js';
import { replyAndResults } from '../shared/tool-output.js';
import { isSentFile, isSummary } from './messages.js';

const readRole = roleReader('user', 'assistant');

// These texts must match what opencode itself sends to its model.
const SUMMARY_REQUEST = 'What did we do so far?';
const RAN_BY_USER = 'The following tool was executed by the user';
const PRUNED = '[Old tool result content cleared]';
const INTERRUPTED = '[Tool execution was interrupted]';

export function mediaOf({ mime, url }: Fields): MediaPart {
  const address = stringIn(url);
  return {
    type: 'media',
    kind: mediaKindOf(mime),
    url: address && /^(data|https?):/.test(address) ? address : undefined,
  };
}

function promptParts({ type, part, field }: TypedBlock): Part[] {
  if (type === 'tool') throw new FormatMismatch(field, 'belongs only in the role assistant');
  if (type === 'subtask') return [textPart(RAN_BY_USER)];
  if (isSentFile(part)) return [mediaOf(part)];
  const words = type === 'text' && !part.ignored ? stringAt(part.text, `${field}.text`) : '';
  return words === '' ? [] : [textPart(words)];
}

function outcomeOf(state: Fields, field: string): Pick<ResultPart, 'isError' | 'parts'> {
  const { output, interrupted, exit } = fieldsIn(state.metadata);
  switch (stringAt(state.status, `${field}.status`)) {
    case 'completed': {
      const isError = typeof exit === 'number' && exit !== 0;
      if (fieldsIn(state.time).compacted) return { isError, parts: [textPart(PRUNED)] };
      const files = objectsIn(state.attachments).map(mediaOf);
      return { isError, parts: [textPart(stringAt(state.output, `${field}.output`)), ...files] };
    }
    case 'error':
      // For a command that the user stopped, opencode sends the output so far, and no error.
      if (interrupted === true && typeof output === 'string')
        return { isError: false, parts: [textPart(output)] };
      return { isError: true, parts: [textPart(stringAt(state.error, `${field}.error`))] };
    case 'pending':
    case 'running':
      return { isError: true, parts: [textPart(INTERRUPTED)] };
    default:
      throw new FormatMismatch(`${field}.status`, 'is none that opencode has');
  }
}

function replyParts({ type, part, field }: TypedBlock): Part[] {
  if (type === 'text' || type === 'reasoning') {
    const words = stringAt(part.text, `${field}.text`);
    return words === '' ? [] : [{ type, text: words }];
  }
  if (type !== 'tool') return [];
  const id = stringAt(part.callID, `${field}.callID`);
  const name = stringAt(part.tool, `${field}.tool`);
  const state = objectAt(part.state, `${field}.state`);
  return [
    { type: 'call', id, name, input: JSON.stringify(state.input ?? {}) },
    { type: 'result', ids: [id], ...outcomeOf(state, `${field}.state`) },
  ];
}

function stepsOf(blocks: readonly TypedBlock[]): MessageView[] {
  const groups: Part[][] = [[]];
  for (const block of blocks) {
    if (block.type === 'step-start') groups.push([]);
    groups.at(-1)?.push(...replyParts(block));
  }
  return groups.flatMap(replyAndResults).filter(({ parts }) => parts.length > 0);
}

/** Whether opencode omits a reply from later requests: it failed, or the user stopped it when it had only reasoning. */
const isLeftOut = ({ error }: Fields, blocks: readonly TypedBlock[]): boolean =>
  Boolean(error) &&
  (fieldsIn(error).name !== 'MessageAbortedError' ||
    blocks.every(({ type }) => type === 'step-start' || type === 'reasoning'));

export function viewOfMessage(value: unknown): MessageView | undefined {
  const message = objectAt(value, '');
  const info = objectAt(message.info, '.info');
  const role = readRole(info.role, '.info.role');
  const blocks = typedBlocksAt(message.parts, '.parts');
  if (role === 'user') {
    const parts = blocks.flatMap(promptParts);
    return parts.length > 0 ? { role, parts } : undefined;
  }
  const steps = isLeftOut(info, blocks) ? [] : stepsOf(blocks);
  if (steps.length === 0) return undefined;
  const parts = steps.flatMap((step) => step.parts);
  // A summary opens the context, so the user message that asked for the summary is put in front of it.
  if (isSummary(message)) steps.unshift(userMessage(SUMMARY_REQUEST));
  return { role, parts, steps };
}
