import { all, plain, shortTime, table, usageError } from '#terminal';
import type { Mirror } from '../mirror/mirror.js';
import type { Result } from '../protocol.js';
import type { Arguments } from './arguments.js';
import { load, type Loading } from './loading.js';
import { sessionOf, sessionsWith } from './scope.js';

export async function branch(mirror: Mirror, given: Arguments): Promise<Result> {
  const { name, from } = given;
  const [session] =
    from === undefined
      ? [await sessionOf(mirror, given)]
      : await sessionsWith(mirror, { ...given, name: from }, (own) =>
          own.history({ ref: from, limit: 1 }),
        );
  const fork: Loading['move'] = async (entry) => ({
    ...(await session.fork(name, { from: entry, switch: true })),
    lines: [`Now on new branch ${plain(name)}, from ${plain(from ?? entry)}.`],
  });
  if (from !== undefined || given.session !== undefined)
    return load(mirror, { session, ref: from ?? 'main', label: name, move: fork });
  const forked = await fork(mirror.place().head);
  await mirror.moveTo(forked);
  return { lines: forked.lines };
}

function previousOf(mirror: Mirror): Arguments {
  const previous = mirror.link?.previous;
  if (previous) return { name: previous.branch, session: previous.key };
  throw usageError('This conversation has been on no other branch.');
}

export async function switchTo(mirror: Mirror, typed: Arguments): Promise<Result> {
  const given = typed.name === '-' ? previousOf(mirror) : typed;
  const session = await sessionOf(mirror, given);
  const name = plain(given.name);
  const target = await session.branch(given.name);
  if (target.archived) {
    const fork = mirror.typed(`session branch NAME --from ${name}`);
    throw usageError(`${name} is archived. To go on from it: ${fork}`);
  }
  const lines = [`Switched to ${name}. Files on disk are not changed.`];
  const move: Loading['move'] = () => session.switch(given.name).then(() => ({ ...target, lines }));
  return load(mirror, { session, ref: target.head, label: given.name, move });
}

export async function listBranches(mirror: Mirror, given: Arguments): Promise<Result> {
  const session = await sessionOf(mirror, given);
  const current = session.key === mirror.link?.key && mirror.link.branch;
  const rows = (await all((page) => session.branches(page))).map((one) => [
    `${one.name}${one.name === current ? ' (here)' : ''}${one.archived ? ' [archived]' : ''}`,
    one.head,
    String(one.tokens),
    shortTime(one.updatedAt),
  ]);
  const lines = table(['BRANCH', 'HEAD', 'TOKENS', 'CHANGED'], rows, '');
  return { lines: [`Session ${plain(session.key)}`, ...lines] };
}
