// A conversation that a chat must load is kept in a "load file" until OpenClaw has loaded it, so that a crash cannot
// undo a restore. The file is empty while the branch is being moved, which means only that the chat may be behind.

import { existsSync } from 'node:fs';
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { jsonIn } from '#formats';
import { usageError } from '#terminal';
import type { Prepared, Target } from '../kit/conversation.js';
import { settingsAt } from '../kit/mirror/settings.js';
import type { Reply } from '../kit/protocol.js';
import { conversationId, HOST_NAME, type Details } from './details.js';
import { entriesAt } from './entries.js';
import type { Load } from './plugin/protocol.js';
import { endingOf } from './transcript/ending.js';

const PRIVATE = { mode: 0o600, flush: true };

export const isLoadDue = ({ loadFile }: Details): boolean => existsSync(loadFile);

export async function prepareLoad(details: Details, { session, entry }: Target): Promise<Prepared> {
  const { approvals = [] } = (await settingsAt(session, entry, HOST_NAME)).settings ?? {};
  const load: Load = { head: entry, entries: await entriesAt(session, entry), approvals };
  const { cursor } = await endingOf(details);
  if (Date.now() > (details.deadline ?? Infinity))
    throw usageError('The store was too slow for this chat to catch up before the turn.');
  const wasDue = isLoadDue(details);
  await writeFile(details.loadFile, '', { ...PRIVATE, flag: 'a' });
  return {
    id: conversationId(details),
    cursor,
    load: JSON.stringify(load),
    discard: async () => (wasDue ? undefined : rm(details.loadFile, { force: true })),
  };
}

/**
 * If the reply tells the chat to load a conversation, this saves the conversation in the chat's load
 * file, with its model and the approvals to withdraw. The reply then has only the path of that file.
 */
export async function writeLoadFile(
  { loadFile }: Details,
  { load, model, revoke = [], ...reply }: Reply,
  isRecovery = false,
): Promise<Reply> {
  if (load === undefined) return reply;
  // An unfinished earlier load's withdrawals are carried over, since the branch has recorded those approvals again.
  const earlier = jsonIn(await readFile(loadFile, 'utf8')) as Load | undefined;
  const names = [...(earlier?.revoke ?? []), ...revoke];
  const whole: Load = { ...(JSON.parse(load) as Load), model, revoke: names, isRecovery };
  await writeFile(`${loadFile}.part`, JSON.stringify(whole), PRIVATE);
  await rename(`${loadFile}.part`, loadFile);
  return { ...reply, load: loadFile };
}
