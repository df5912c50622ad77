// Distinguishes a reply that has been continued from one that has been rewritten.

import { isJson, isSame, type Json } from './encoding.js';

const OPEN_STATES: readonly unknown[] = [
  'input-streaming',
  'input-available',
  'approval-requested',
  'approval-responded',
];

function stageOf({ state, preliminary }: Json): number {
  const stage = OPEN_STATES.indexOf(state);
  return stage === -1 ? OPEN_STATES.length + (preliminary === true ? 0 : 1) : stage;
}

function partsOf({ parts, content }: Json): Json[] {
  const all = parts ?? content;
  return Array.isArray(all) ? all.filter(isJson) : [{ type: 'text', text: all }];
}

/** Whether `later` is the same message part as `earlier`, or continues it. Fields that the SDK rewrites are ignored. */
function isPartPrefixOf(earlier: Json, later: Json | undefined): boolean {
  if (!later) return false;
  if (earlier.toolCallId !== undefined && earlier.state !== undefined) {
    const isOnward = earlier.state === later.state || stageOf(earlier) !== stageOf(later);
    return (
      earlier.toolCallId === later.toolCallId && isOnward && stageOf(earlier) <= stageOf(later)
    );
  }
  if (earlier.type !== later.type) return false;
  if (typeof earlier.text === 'string')
    return typeof later.text === 'string' && later.text.startsWith(earlier.text);
  if (earlier.url !== undefined) return earlier.url === later.url;
  return String(earlier.type).startsWith('data-') || isSame(earlier, later);
}

/** Whether `later` contains everything in `earlier`, and possibly more. */
export function isPrefixOf(earlier: Json, later: Json): boolean {
  const parts = partsOf(later);
  return (
    earlier.role === later.role &&
    partsOf(earlier).every((part, at) => isPartPrefixOf(part, parts[at]))
  );
}
