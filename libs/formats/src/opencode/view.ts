// Converts a message to what opencode sends to its model. A reply contains its calls, and each call its result.

import { mediaKindOf } from '../core/content.js';
import {
  arrayAt,
  fieldsIn,
  FormatMismatch,
  listIn,
  objectAt,
  oneOf,
  stringAt,
  stringIn,
  type Fields,
} from '../core/fields.js';
import {
  textPart,
  type MediaPart,
  type MessageView,
  type Part,
  type ResultPart,
} from '../core/view.js';
import { isSentFile, isSummary } from './messages.js';

// These texts must match what opencode itself sends to its model.
const SUMMARY_REQUEST = 'What did we do so far?';
const RAN_BY_USER = 'The following tool was executed by the user';
const PRUNED = '[Old tool result content cleared]';
const INTERRUPTED = '[Tool execution was interrupted]';

interface Block {
  readonly type: string;
  readonly part: Fields;
  readonly at: string;
}

export function mediaOf({ mime, url }: Fields): MediaPart {
  const address = stringIn(url);
  return {
    type: 'media',
    kind: mediaKindOf(mime),
    url: address && /^(data|https?):/.test(address) ? address : undefined,
  };
}

function promptParts({ type, part, at }: Block): Part[] {
  if (type === 'tool') throw new FormatMismatch(at, 'belongs only in the role assistant');
  if (type === 'subtask') return [textPart(RAN_BY_USER)];
  if (isSentFile(part)) return [mediaOf(part)];
  const words = type === 'text' && !part.ignored ? stringAt(part.text, `${at}.text`) : '';
  return words === '' ? [] : [textPart(words)];
}

function outcomeOf(state: Fields, at: string): Pick<ResultPart, 'isError' | 'parts'> {
  const { output, interrupted, exit } = fieldsIn(state.metadata);
  switch (stringAt(state.status, `${at}.status`)) {
    case 'completed': {
      const isError = typeof exit === 'number' && exit !== 0;
      if (fieldsIn(state.time).compacted) return { isError, parts: [textPart(PRUNED)] };
      const files = listIn(state.attachments).map(fieldsIn).map(mediaOf);
      return { isError, parts: [textPart(stringAt(state.output, `${at}.output`)), ...files] };
    }
    case 'error':
      // For a command that the user stopped, opencode sends the output so far, and no error.
      if (interrupted === true && typeof output === 'string')
        return { isError: false, parts: [textPart(output)] };
      return { isError: true, parts: [textPart(stringAt(state.error, `${at}.error`))] };
    case 'pending':
    case 'running':
      return { isError: true, parts: [textPart(INTERRUPTED)] };
    default:
      throw new FormatMismatch(`${at}.status`, 'is none that opencode has');
  }
}

function replyParts({ type, part, at }: Block): Part[] {
  if (type === 'text' || type === 'reasoning') {
    const words = stringAt(part.text, `${at}.text`);
    return words === '' ? [] : [{ type, text: words }];
  }
  if (type !== 'tool') return [];
  const id = stringAt(part.callID, `${at}.callID`);
  const name = stringAt(part.tool, `${at}.tool`);
  const state = objectAt(part.state, `${at}.state`);
  return [
    { type: 'call', id, name, input: JSON.stringify(state.input ?? {}) },
    { type: 'result', ids: [id], ...outcomeOf(state, `${at}.state`) },
  ];
}

function stepsOf(blocks: readonly Block[]): MessageView[] {
  const groups: Part[][] = [[]];
  for (const block of blocks) {
    if (block.type === 'step-start') groups.push([]);
    groups.at(-1)?.push(...replyParts(block));
  }
  return groups
    .flatMap((parts): MessageView[] => [
      { role: 'assistant', parts: parts.filter(({ type }) => type !== 'result') },
      { role: 'tool', parts: parts.filter(({ type }) => type === 'result') },
    ])
    .filter(({ parts }) => parts.length > 0);
}

/** A failed reply is left out, but one that the user stopped is sent if it has more than reasoning. */
const isLeftOut = ({ error }: Fields, blocks: readonly Block[]): boolean =>
  Boolean(error) &&
  (fieldsIn(error).name !== 'MessageAbortedError' ||
    blocks.every(({ type }) => type === 'step-start' || type === 'reasoning'));

export function viewOfMessage(value: unknown): MessageView | undefined {
  const message = objectAt(value, '');
  const info = objectAt(message.info, '.info');
  const role = oneOf({ user: 'user', assistant: 'assistant' } as const, info.role, '.info.role');
  const blocks = arrayAt(message.parts, '.parts', (element, at): Block => {
    const part = objectAt(element, at);
    return { type: stringAt(part.type, `${at}.type`), part, at };
  });
  if (role === 'user') {
    const parts = blocks.flatMap(promptParts);
    return parts.length > 0 ? { role, parts } : undefined;
  }
  const steps = isLeftOut(info, blocks) ? [] : stepsOf(blocks);
  if (steps.length === 0) return undefined;
  const parts = steps.flatMap((step) => step.parts);
  // A summary is moved ahead of the kept messages, so it includes the request that it answers as a first step.
  const request: MessageView = { role: 'user', parts: [textPart(SUMMARY_REQUEST)] };
  return { role, parts, steps: isSummary(message) ? [request, ...steps] : steps };
}
