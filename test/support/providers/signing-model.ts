// Signs thinking as Anthropic does: over the system prompt, the tools and all earlier messages.

import { createHash, randomUUID } from 'node:crypto';
import { blocksOf, isThinking, turnsOf } from './anthropic-rules.js';

function canonical(value) {
  return JSON.stringify(value, (key, inner) => {
    if (key === 'cache_control') return undefined;
    const isObject = typeof inner === 'object' && inner !== null && !Array.isArray(inner);
    return isObject ? Object.fromEntries(Object.entries(inner).sort(byKey)) : inner;
  });
}

const byKey = ([one], [other]) => (one < other ? -1 : 1);

const spokenIn = (messages) =>
  turnsOf(messages).flatMap(({ role, blocks }) => blocks.map((block) => ({ role, block })));

function digestOf({ system = [], tools = [] }, spoken) {
  const earlier = spoken.filter(({ block }) => !isThinking(block));
  const prefix = canonical([blocksOf(system), tools.map(canonical).sort(), earlier]);
  return createHash('sha256').update(prefix).digest('hex');
}

/** Returns the signed thinking block with which a model would begin its reply to the request. */
export function thinkingAfter(request) {
  const spoken = spokenIn(request.messages);
  const previous = spoken.findLast(({ block }) => isThinking(block))?.block.thinking ?? '';
  const signature = `${digestOf(request, spoken)}.${previous}`;
  return { type: 'thinking', thinking: randomUUID(), signature };
}

/** Returns why Anthropic would refuse the signatures. Only the oldest or the newest thinking may be removed. */
export function signatureRefusal(request) {
  const spoken = spokenIn(request.messages);
  let previous;
  for (const [at, { block }] of spoken.entries()) {
    if (!isThinking(block)) continue;
    const [digest, follows] = block.signature.split('.');
    if (digest !== digestOf(request, spoken.slice(0, at))) return 'thinking has another prefix';
    if (previous && previous !== follows) return 'thinking follows other thinking than it did';
    previous = block.thinking;
  }
}
