// OpenClaw stores messages in the pi agent's format, but changes or omits some of them when it builds a model request.

import { fieldsIn, listIn, stringIn, type Fields } from '../core/fields.js';
import { textOf, textPart, type MessageView, type Part } from '../core/view.js';
import { pi } from '../pi/codec.js';

/** The kinds of assistant message that only record what OpenClaw has delivered to a chat channel. */
const DELIVERY_RECORDS: readonly unknown[] = [
  'channel-final',
  'channel-final-suppressed',
  'message-tool-source-reply',
  'cron-direct-delivery-context',
];
/** Block types in a reply that are only displayed to the user, and never sent to the model. */
const DISPLAY_BLOCKS: readonly unknown[] = ['attachment', 'attachment_error', 'audio', 'video'];
const FAILED_WITHOUT_CONTENT = '[assistant turn failed before producing content]';
const FAILED_PART_WAY =
  '[This turn failed before it completed. Do not redo its work without confirming with the user first.]';
const INTER_SESSION = '[Inter-session message]';

/** Returns the metadata that OpenClaw adds to a message. */
export const metadataOf = (message: Fields): Fields => fieldsIn(message.__openclaw);

/** Whether a reply is only the marker with which OpenClaw's model chooses to say nothing. */
export const isSilence = (text: string): boolean =>
  /^[\s\p{P}]*NO_REPLY(\s+NO_REPLY)*[\s\p{P}]*$/iu.test(text);

function isLeftOutOfReply(part: Part): boolean {
  if (part.type === 'text') return isSilence(part.text) || part.text === FAILED_WITHOUT_CONTENT;
  return part.type === 'media' || (part.type === 'other' && DISPLAY_BLOCKS.includes(part.name));
}

function replyAsSent(view: MessageView, message: Fields): MessageView | undefined {
  if (DELIVERY_RECORDS.includes(fieldsIn(message.openclawDeliveryMirror).kind)) return undefined;
  const parts = view.parts.filter((part) => !isLeftOutOfReply(part));
  const isCutShort = parts.length < view.parts.length || message.stopReason === 'length';
  if (isCutShort && parts.every(({ type }) => type === 'reasoning')) return undefined;
  const has = (kind: Part['type']): boolean => parts.some(({ type }) => type === kind);
  if (!view.aborted || has('call') || !has('text')) return { ...view, parts };
  // For a reply that failed part-way, people see its text, but a provider is sent only a note that it failed.
  const marker: MessageView = { role: 'assistant', parts: [textPart(FAILED_PART_WAY)] };
  return { ...view, parts, steps: [marker] };
}

/** Returns the prefix with which OpenClaw tells the model who wrote a prompt, or '' if none is needed. */
function originOf(message: Fields, text: string): string {
  if (text.startsWith(INTER_SESSION)) return '';
  const { kind, sourceSessionKey, sourceChannel, sourceTool } = fieldsIn(message.provenance);
  if (kind === 'inter_session') {
    const source = { sourceSession: sourceSessionKey, sourceChannel, sourceTool, isUser: 'false' };
    const facts = Object.entries(source).flatMap(([name, value]) =>
      typeof value === 'string' ? `${name}=${value}` : [],
    );
    return `${INTER_SESSION} ${facts.join(' ')}\n`;
  }
  const [id, name, username] = ['senderId', 'senderName', 'senderUsername'].map(
    (field) => stringIn(metadataOf(message)[field])?.trim() || undefined,
  );
  if ((id ?? name ?? username) === undefined) return '';
  const sender = JSON.stringify({ sender: { id, name, username } });
  const block = `Conversation info: ⟦openclaw:ctx⟧\n\`\`\`json\n${sender}\n\`\`\`\n\n`;
  return text.startsWith(block) ? '' : block;
}

function promptAsSent(view: MessageView, message: Fields): MessageView | undefined {
  const parts = view.parts.filter((part) => part.type !== 'text' || part.text.trim() !== '');
  if (listIn(metadataOf(message).media).length > 0 && !parts.some(({ type }) => type === 'text'))
    parts.unshift({ type: 'text', text: '[User sent media without caption]' });
  const [first, ...others] = parts;
  if (!first) return undefined;
  const origin = originOf(message, textOf([first]));
  if (origin === '') return { ...view, parts };
  // Only providers get the prefix that names the sender, so that titles and summaries start with the prompt itself.
  const sent: Part[] =
    first.type === 'text'
      ? [{ type: 'text', text: origin + first.text }, ...others]
      : [{ type: 'text', text: origin.trimEnd() }, ...parts];
  return { ...view, parts, steps: [{ ...view, parts: sent }] };
}

/** Whether this is a runtime note that OpenClaw sent to the model for one turn only, and leaves out of later requests. */
const isPastRuntimeContext = ({ customType, details }: Fields): boolean =>
  customType === 'openclaw.runtime-context' && fieldsIn(details).runtimeContextCarrier !== true;

export function viewOfEntry(value: unknown): MessageView | undefined {
  const view = pi.view(value);
  const line = fieldsIn(value);
  const message = fieldsIn(line.message);
  if (!view || view.role === 'system' || [line, message].some(isPastRuntimeContext))
    return undefined;
  if (message.role === 'assistant') return replyAsSent(view, message);
  return message.role === 'user' ? promptAsSent(view, message) : view;
}
