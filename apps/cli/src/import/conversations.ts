// The conversations in a file. Each is given as a file that the server can import by itself.

import {
  containerOf,
  conversationAround,
  conversationsInDatabase,
  idOfRun,
  OPAQUE,
  openingOf,
  runsIn,
  type ReadableFile,
} from '#formats';
import { joinedLog } from './inheritance.js';
import { cannotRead, withCopy, type UseFile } from './snapshots.js';
import { withUnpacked } from './unpacking.js';

export interface Conversation {
  /** The file that it is named after. */
  readonly path: string;
  /** The key that the file itself gives it, if any. Otherwise its key is made from `path`. */
  readonly key?: string;
  readonly title?: string;
  /** A warning for a user who imports this file without the others of its folder. */
  caveat?(): Promise<string | undefined>;
  open<Result>(use: UseFile<Result>): Promise<Result>;
}

type UseConversations = (conversations: readonly Conversation[]) => Promise<void>;

async function keyInBundle(file: ReadableFile): Promise<string | undefined> {
  const { sessionOfBundle } = await import('#repository');
  for await (const start of file.chunks()) return sessionOfBundle(start);
  return undefined;
}

async function withConversationsInDatabase(path: string, use: UseConversations): Promise<void> {
  const { openPrivateCopy } = await import('#sqlite');
  const copy = await openPrivateCopy(path).catch(cannotRead(path));
  try {
    let stored;
    try {
      stored = [...conversationsInDatabase(copy)];
    } catch (error) {
      return cannotRead(path)(error);
    }
    await use(
      stored.map((one) => ({
        path,
        key: one.key,
        title: one.title,
        open: (useFile) => withCopy(one.file(), path, useFile),
      })),
    );
  } finally {
    copy.close();
  }
}

/** `format` is the one that the user gave, if any. */
export function withConversationsIn(
  path: string,
  format: string | undefined,
  use: UseConversations,
): Promise<void> {
  return withUnpacked(path, async (file) => {
    if (path !== '-' && containerOf(await openingOf(file)) === 'sqlite')
      return withConversationsInDatabase(path, use);

    const log = path === '-' || format === OPAQUE ? undefined : await joinedLog(path, file);
    if (log) return use([log]);

    const whole =
      format === OPAQUE ? undefined : await conversationAround(path).catch(cannotRead(path));
    if (whole)
      return use([{ path, key: whole.key, open: (send) => withCopy(whole.file(), path, send) }]);

    const runs = format === OPAQUE ? undefined : await runsIn(file);
    if (!runs) return use([{ path, key: await keyInBundle(file), open: (send) => send(file) }]);
    const conversations: Conversation[] = [];
    for (const run of runs)
      conversations.push({ path, key: await idOfRun(run), open: (send) => send(run) });
    return use(conversations);
  });
}
