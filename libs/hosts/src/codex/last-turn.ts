// Reads a thread's latest settings and usage from the end of its rollout, which is Codex's transcript file.

import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fieldsIn, type Fields } from '#formats';
import type { LogFile } from '../kit/mirror/log-file.js';
import { entryIn, headerOf, type Entry } from './rollouts.js';

const CHUNK_BYTES = 2 ** 16;
const LINE_FEED = 10;
const WAIT = { tries: 40, ms: 50 };

async function* entriesFromEnd(file: LogFile): AsyncGenerator<Entry> {
  let pieces: Buffer[] = [];
  for (let end = await file.size(); end > 0; end -= CHUNK_BYTES) {
    let chunk = await buffer(file.bytes(Math.max(0, end - CHUNK_BYTES), end));
    for (let at = chunk.lastIndexOf(LINE_FEED); at >= 0; at = chunk.lastIndexOf(LINE_FEED)) {
      yield entryIn(Buffer.concat([chunk.subarray(at + 1), ...pieces]).toString());
      [chunk, pieces] = [chunk.subarray(0, at), []];
    }
    pieces.unshift(chunk);
  }
}

/** Returns the latest turn's context, which has its model, approval policy and sandbox. */
export async function lastContext(file: LogFile): Promise<Fields | undefined> {
  for await (const { type, payload } of entriesFromEnd(file))
    if (type === 'turn_context') return payload;
  return undefined;
}

/** Returns the thread's latest model provider, or the one in the file's header if no later line sets a provider. */
export async function lastProvider(file: LogFile): Promise<unknown> {
  for await (const { payload } of entriesFromEnd(file))
    if (payload.type === 'thread_settings_applied')
      return fieldsIn(payload.thread_settings).model_provider_id;
  return (await headerOf(file)).model_provider;
}

const numberIn = (value: unknown): number | undefined =>
  typeof value === 'number' ? value : undefined;

/** Reads the token count, which follows a reply if the provider reports it, and the size of the context window. */
export async function lastUsage(
  file: LogFile,
): Promise<{ contextWindow?: number; usedTokens?: number }> {
  let [contextWindow, usedTokens]: (number | undefined)[] = [];
  let hasReply = false;
  for await (const { payload } of entriesFromEnd(file)) {
    const info = fieldsIn(payload.type === 'token_count' && payload.info);
    contextWindow ??= numberIn(info.model_context_window ?? payload.model_context_window);
    usedTokens ??= numberIn(fieldsIn(info.last_token_usage).total_tokens);
    hasReply ||= payload.role === 'assistant';
    if (usedTokens !== undefined || (hasReply && payload.type === 'task_started')) break;
  }
  return { contextWindow, usedTokens };
}

/** Waits until the turn is in the rollout, which Codex writes in the background. */
export async function waitForTurn(file: LogFile, turn: string): Promise<void> {
  for (let tries = 0; tries < WAIT.tries; tries++) {
    if ((await lastContext(file))?.turn_id === turn) return;
    await sleep(WAIT.ms);
  }
}
