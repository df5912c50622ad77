// Loads a restored conversation into a thread that the shared app server is running. That server can
// drop a thread's last turns and add items to it, but it cannot add a compaction.

import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { fieldsIn, listIn, type Fields } from '#formats';
import type { Cursor } from '../kit/conversation.js';
import { LogFile } from '../kit/mirror/log-file.js';
import { sha256 } from '../kit/store.js';
import { AppServer } from './app-server.js';
import { lastProvider } from './last-turn.js';
import { entryIn, headerOf, turnStartedBy, type Entry, type Thread } from './rollouts.js';
import { linesOf } from './steps.js';

/** The size limit on messages added to a running thread. They are sent in one request, whose size Codex limits. */
const MAX_BYTES = 8 * 2 ** 20;
const IDLE = { tries: 2400, ms: 25 };
const WRITTEN = { tries: 20, ms: 100 };

export const planSchema = z.object({
  /** The first turn to drop from the running thread. There is always one, because typing the command started a turn. */
  beforeTurnId: z.string(),
  /** How many leading items of the restored conversation the running thread has before `beforeTurnId`. */
  kept: z.number(),
});

export type Plan = z.infer<typeof planSchema>;

/** Matches, by role, the messages in which Codex describes its instructions, tools, permissions and environment. */
const SETUP_KINDS: Readonly<Record<string, RegExp>> = {
  developer: /instructions$|^tools\./,
  user: /^(environments|agents_md)\./,
};

/**
 * Whether Codex wrote this item to describe its setup to the model. Such items are not copied: Codex tracks only the
 * ones that it wrote itself, so it would never correct the outdated permissions in a copy.
 */
function isSetup({ payload }: Entry): boolean {
  const { type, role, internal_chat_message_metadata_passthrough: about } = payload;
  const kinds = listIn(fieldsIn(about).content_item_kinds);
  const pattern = SETUP_KINDS[String(role)];
  return type === 'additional_tools' || kinds.some((kind) => pattern?.test(String(kind)));
}

function changesContext(entry: Entry): boolean {
  const { type, payload } = entry;
  if (type === 'response_item') return !isSetup(entry);
  if (type === 'event_msg') return payload.type === 'thread_rolled_back';
  return type === 'compacted' || type === 'inter_agent_communication';
}

/** Hashes an item without its metadata, which Codex replaces when the item is added to a thread. */
const checksumOf = ({ payload }: Entry): string =>
  sha256(JSON.stringify({ ...payload, internal_chat_message_metadata_passthrough: undefined }));

async function* itemsOf(file: LogFile): AsyncGenerator<Entry & { bytes: number }> {
  for await (const { text } of file.linesAfter(undefined)) {
    const entry = entryIn(text);
    if (changesContext(entry)) yield { ...entry, bytes: Buffer.byteLength(text) };
  }
}

/** Picks the turn to cut the thread back to, so that it keeps as many leading items that match `checksums` as possible. */
async function lastCommonTurn(thread: Thread, checksums: string[]): Promise<Plan | undefined> {
  const { file } = thread;
  let [plan, kept]: [Plan | undefined, number] = [undefined, 0];
  for (const part of [...(await thread.inheritedBy(file)), { file, end: Infinity }]) {
    for await (const { text } of linesOf(part)) {
      const entry = entryIn(text);
      const beforeTurnId = turnStartedBy(entry);
      if (beforeTurnId !== undefined && kept > (plan?.kept ?? -1)) plan = { beforeTurnId, kept };
      if (changesContext(entry) && checksumOf(entry) !== checksums[kept++]) return plan;
    }
  }
  return plan;
}

async function isOnSharedServer({ home, id }: Thread): Promise<boolean> {
  const server = await AppServer.shared(home);
  const { data } = await server.call('thread/loaded/list', {}).finally(server.close);
  return listIn(data).includes(id);
}

/** Plans how to make the running thread equal to the restored one. Returns undefined if that is impossible. */
export async function planLoad(thread: Thread, restored: LogFile): Promise<Plan | undefined> {
  if (!(await isOnSharedServer(thread).catch(() => false))) return undefined;
  // Only a paginated thread can be reverted, and a running thread cannot change its provider.
  if ((await headerOf(thread.file)).history_mode !== 'paginated') return undefined;
  if ((await lastProvider(thread.file)) !== (await lastProvider(restored))) return undefined;

  const items: { checksum: string; bytes: number }[] = [];
  for await (const item of itemsOf(restored)) {
    const bytes = item.type === 'response_item' ? item.bytes : Infinity;
    items.push({ checksum: checksumOf(item), bytes });
  }
  const checksums = items.map(({ checksum }) => checksum);
  const plan = await lastCommonTurn(thread, checksums);
  const added = items.slice(plan?.kept).reduce((sum, { bytes }) => sum + bytes, 0);
  return added <= MAX_BYTES ? plan : undefined;
}

/** Waits for the running turn to end, so that a load does not disturb it. Returns the path of the thread's file. */
async function pathOnceIdle(server: AppServer, threadId: string): Promise<string> {
  for (let tries = 0; tries < IDLE.tries; tries++) {
    const { status, path } = fieldsIn((await server.call('thread/read', { threadId })).thread);
    if (fieldsIn(status).type !== 'active') return String(path);
    await sleep(IDLE.ms);
  }
  throw new Error('the thread stayed busy');
}

/** Checks that the items were recorded. A prompt that starts a turn at the wrong moment can prevent that. */
async function waitForItems(file: LogFile, count: number): Promise<void> {
  for (let tries = 0; tries < WRITTEN.tries; tries++) {
    let found = 0;
    for await (const { type } of itemsOf(file)) if (type === 'response_item') found++;
    if (found === count) return;
    await sleep(WRITTEN.ms);
  }
  throw new Error('the thread did not record the items');
}

/** Drops the thread's last turns, adds the restored items and applies `settings`. Returns the new file's path and end. */
export async function load(
  { id: threadId, home }: Thread,
  restored: LogFile,
  { beforeTurnId, kept }: Plan,
  settings: Fields,
): Promise<Cursor & { path: string }> {
  const items: Fields[] = [];
  let count = 0;
  for await (const { payload } of itemsOf(restored)) if (count++ >= kept) items.push(payload);

  const server = await AppServer.shared(home);
  try {
    await pathOnceIdle(server, threadId);
    await server.call('thread/revert', { threadId, beforeTurnId });
    await server.call('thread/settings/update', { ...settings, threadId });
    const file = new LogFile(await pathOnceIdle(server, threadId));
    if (items.length > 0) await server.call('thread/inject_items', { threadId, items });
    await waitForItems(file, items.length);
    return { ...(await file.end()), file: file.name, path: file.path };
  } finally {
    await server.close();
  }
}
