import type { PlacedMessage } from './context.js';
import { sumOfTokens, tokensOf, type Entry } from './entry.js';
import type { Role } from './events.js';
import { continuesTurn } from './tool-calls.js';

export interface Trimmed {
  readonly kept: readonly PlacedMessage[];
  readonly dropped: readonly PlacedMessage[];
  readonly tokens: number;
}

/** A prompt or a reply, with all that belongs to it. */
interface Turn {
  readonly isPrompt: boolean;
  readonly messages: PlacedMessage[];
  tokens: number;
}

function turnsOf(messages: readonly PlacedMessage[], scale: number): Turn[] {
  const turns: Turn[] = [];
  let lastSpeaker: Role | undefined;
  for (const placed of messages) {
    const { role, results, tokens, line } = placed.message;
    const goesOn = role === 'system' || results || continuesTurn(placed.message, lastSpeaker);
    let turn = turns.at(-1);
    if (!turn || !goesOn)
      turns.push((turn = { isPrompt: role === 'user' && !line?.aside, messages: [], tokens: 0 }));
    turn.messages.push(placed);
    turn.tokens += tokens * scale;
    if (role !== 'system') lastSpeaker = role;
  }
  return turns;
}

/**
 * Drops the oldest turns of the context at `head`, so that it starts with a prompt. If the last prompt
 * and its replies are too long by themselves, it keeps that prompt and the newest of them.
 * The first system messages and the last turn stay, even if they do not fit.
 */
export function trim(head: Entry, context: readonly PlacedMessage[], maxTokens: number): Trimmed {
  const start = context.findIndex(({ message }) => message.role !== 'system');
  if (head.path.tokens <= maxTokens || start === -1)
    return { kept: context, dropped: [], tokens: head.path.tokens };

  // A provider's own count for the whole corrects the estimates of the parts.
  const estimate = sumOfTokens(context.map(({ message }) => message));
  const scale = head.path.tokens / (estimate + tokensOf(head.path.state));
  const turns = turnsOf(context.slice(start), scale);
  const lastPrompt = turns.findLastIndex(({ isPrompt }) => isPrompt);

  let tokens = head.path.tokens;
  const kept = context.slice(0, start);
  const dropped: PlacedMessage[] = [];
  let isCut = false;
  for (const [at, turn] of turns.entries()) {
    isCut ||=
      at === turns.length - 1 || (tokens <= maxTokens && (turn.isPrompt || at > lastPrompt));
    const stays = isCut || at === lastPrompt;
    if (!stays) tokens -= turn.tokens;
    for (const message of turn.messages) (stays ? kept : dropped).push(message);
  }
  return { kept, dropped, tokens: Math.round(tokens) };
}
