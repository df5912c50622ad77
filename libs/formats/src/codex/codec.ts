import type { LineClaims } from '#domain';
import { membersOf } from '#json';
import type { Codec } from '../core/codec.js';
import {
  fieldsIn,
  ifItFits,
  isFields,
  listIn,
  objectAt,
  stringAt,
  stringIn,
  type Fields,
} from '../core/fields.js';
import {
  responsesContent,
  responsesInputs,
  responsesMessage,
  responsesView,
} from '../openai-responses/codec.js';
import { textOf, type MessageView, type Part } from '../core/view.js';
import { checksum } from '../core/lines.js';
import { CodexExport } from './export.js';

/** What Codex tells the model in the user's name. */
const INJECTED =
  /^\s*(<(\w+_(context|instructions|notification)|turn_aborted|skill|user_shell_command)>|# AGENTS\.md instructions)/;
/** An item wraps each image in these. Its event does not. */
const IMAGE_TAG = /^<\/?image[^>]*>$/;

/** Nor has a reply's event these blocks. */
const NOT_IN_EVENTS = /<(oai-mem-citation|proposed_plan)>[^]*?(<\/\1>|$)/g;
const TYPES = new Set<unknown>([
  'session_meta',
  'response_item',
  'event_msg',
  'turn_context',
  'compacted',
]);

const textsIn = ({ parts }: MessageView): string[] =>
  parts.flatMap((part) => (part.type === 'text' && !IMAGE_TAG.test(part.text) ? part.text : []));

function itemView(item: Fields): MessageView | undefined {
  if (item.type === 'ghost_snapshot') return undefined;
  if (item.type !== 'agent_message') return responsesView(item, '.payload');
  return { role: 'user', parts: responsesContent(item.content, '.payload.content') };
}

/** Most messages are events as well as items, but some are only events. */
function eventView({ type, message, images }: Fields): MessageView | undefined {
  if (type !== 'user_message' && type !== 'agent_message') return undefined;
  const parts: Part[] = [{ type: 'text', text: stringAt(message, '.payload.message') }];
  for (const url of listIn(images))
    parts.push({ type: 'media', kind: 'image', url: stringIn(url) });
  return { role: type === 'user_message' ? 'user' : 'assistant', parts };
}

/** The history that takes the place of all before it, as one message. */
function compactedView({ message, replacement_history: history }: Fields): MessageView {
  const parts = listIn(history).flatMap((item): readonly Part[] => {
    const view = isFields(item) ? ifItFits(() => itemView(item)) : undefined;
    if (!view || view.role === 'user') return view?.parts ?? [];
    const text = textOf(view.parts);
    return text === '' ? [] : [{ type: 'text', text: `(${view.role}) ${text}` }];
  });
  const summary = stringIn(message) ?? '';
  const isMissing = summary !== '' && !textOf(parts).includes(summary);
  return { role: 'user', parts: isMissing ? [...parts, { type: 'text', text: summary }] : parts };
}

function claimsOf(type: unknown, payload: Fields): LineClaims {
  if (type === 'compacted') return { compacts: {} };
  const rollsBack = type === 'event_msg' && payload.type === 'thread_rolled_back';
  return rollsBack && typeof payload.num_turns === 'number' ? { rollsBack: payload.num_turns } : {};
}

export const codex: Codec = {
  name: 'codex',
  kind: 'tool',
  joinsReplies: true,
  resembles: (record) => 'payload' in record && 'type' in record,

  view(value) {
    const line = objectAt(value, '');
    switch (stringAt(line.type, '.type')) {
      case 'response_item':
        return itemView(objectAt(line.payload, '.payload'));
      case 'event_msg':
        return eventView(objectAt(line.payload, '.payload'));
      case 'compacted':
        return compactedView(objectAt(line.payload, '.payload'));
      default:
        return undefined;
    }
  },

  textMessage: (role, text) =>
    JSON.stringify({
      timestamp: new Date().toISOString(),
      type: 'response_item',
      payload: responsesMessage(role, text),
    }),

  exactInputs: (line) => responsesInputs(membersOf(line).get('payload')),

  timeOf: (line) => line.timestamp,

  log: {
    export: (path, full) => new CodexExport(codex, path, full).open(),

    owns: ({ type, payload }) => TYPES.has(type) && isFields(payload),

    read({ type, payload: given }, view) {
      const payload = fieldsIn(given);
      const texts = view && type !== 'compacted' ? textsIn(view) : [];
      const isInjected =
        view?.role === 'user' &&
        type === 'response_item' &&
        (payload.type !== 'message' || texts.some((text) => INJECTED.test(text)));
      const reading = {
        facts: {
          says:
            texts.length > 0
              ? checksum(texts.join('').replace(NOT_IN_EVENTS, '').trim())
              : undefined,
          echo: view && type === 'event_msg' ? true : undefined,
          aside: isInjected ? true : undefined,
        },
        claims: claimsOf(type, payload),
      } as const;
      if (type === 'turn_context')
        return { ...reading, settings: { model: stringIn(payload.model) } };
      if (type !== 'session_meta') return reading;
      // A fork repeats its parent's header after its own.
      const system = stringIn(fieldsIn(payload.base_instructions).text);
      return { ...reading, settings: { system }, onlyFirst: true };
    },
  },
};
