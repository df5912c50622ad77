// OpenClaw wakes its agent with automatic prompts called heartbeats. If the agent has nothing to report, the exchange
// stays in the transcript but is left out of later requests.

import type { LineFacts } from '#domain';
import { fieldsIn, objectsIn, type Fields } from '../core/fields.js';
import { textBlocksOf } from '../shared/blocks.js';
import { isSilence } from './messages.js';

const WAKE_PROMPT = /^\[OpenClaw (heartbeat poll|exec completion|cron wake|session event)\](\n|$)/;
const ACKNOWLEDGEMENT = /^[*`~_]*HEARTBEAT_OK[*`~_]*|HEARTBEAT_OK\W{0,4}$/g;
/** When OpenClaw checks in on its agent, a reply with at most this much text beside the "OK" marker means nothing to report. */
const MAX_ACKNOWLEDGEMENT_LENGTH = 300;

function acknowledges(text: string): boolean {
  if (text === '' || isSilence(text)) return true;
  const rest = text.replace(ACKNOWLEDGEMENT, '');
  return rest !== text && rest.trim().length <= MAX_ACKNOWLEDGEMENT_LENGTH;
}

/** Classifies a message as OpenClaw's periodic check-in prompt, a reply with or without something to report, or neither. */
export function pollIn(message: Fields): LineFacts['poll'] {
  const blocks = objectsIn(message.content);
  const text = textBlocksOf(message.content).join('').trim();
  if (message.role === 'user') return WAKE_PROMPT.test(text) ? 'prompt' : undefined;
  if (message.role !== 'assistant' || message.provider === 'openclaw') return undefined;

  const call = blocks.find(({ type, name }) => type === 'toolCall' && name === 'heartbeat_respond');
  if (call) {
    const { notify } = fieldsIn(call.arguments);
    return notify === true || notify === 'true' ? 'report' : 'quiet';
  }
  const isText = blocks.every(({ type }) => type === 'text' || type === 'thinking');
  return isText && acknowledges(text) ? 'quiet' : undefined;
}
