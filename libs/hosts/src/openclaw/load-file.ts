// A restored conversation is kept in a "load file" until OpenClaw has loaded it into the chat, so that a crash cannot
// lose the restore. An empty load file means that a branch move was begun, so the chat may no longer match its branch.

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
  // If an earlier restore was never applied to the chat, the approvals that it should have withdrawn are withdrawn now.
  const earlier = jsonIn(await readFile(loadFile, 'utf8')) as Load | undefined;
  const names = [...(earlier?.revoke ?? []), ...revoke];
  const whole: Load = { ...(JSON.parse(load) as Load), model, revoke: names, isRecovery };
  await writeFile(`${loadFile}.part`, JSON.stringify(whole), PRIVATE);
  await rename(`${loadFile}.part`, loadFile);
  return { ...reply, load: loadFile };
}
