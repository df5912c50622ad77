import { all, plain, shortTime, table, usageError } from '#terminal';
import type { Mirror } from '../mirror/mirror.js';
import type { Result } from '../protocol.js';
import type { Arguments } from './arguments.js';
import { load, type LoadOptions } from './loading.js';
import { sessionOf, findSessions } from './scope.js';

export async function branch(mirror: Mirror, args: Arguments): Promise<Result> {
  const { name, from } = args;
  const [session] =
    from === undefined
      ? [await sessionOf(mirror, args)]
      : await findSessions(mirror, { ...args, name: from }, (own) =>
          own.history({ ref: from, limit: 1 }),
        );
  const fork: LoadOptions['move'] = async (entry) => ({
    ...(await session.fork(name, { from: entry, switch: true })),
    lines: [`Now on new branch ${plain(name)}, from ${plain(from ?? entry)}.`],
  });
  if (from !== undefined || args.session !== undefined)
    return load(mirror, { session, ref: from ?? 'main', label: name, move: fork });
  const forked = await fork(mirror.current().head);
  await mirror.moveTo(forked);
  return { lines: forked.lines };
}

function previousOf(mirror: Mirror): Arguments {
  const previous = mirror.link?.previous;
  if (previous) return { name: previous.branch, session: previous.key };
  throw usageError('This conversation has been on no other branch.');
}

export async function switchTo(mirror: Mirror, typed: Arguments): Promise<Result> {
  const args = typed.name === '-' ? previousOf(mirror) : typed;
  const session = await sessionOf(mirror, args);
  const name = plain(args.name);
  const target = await session.branch(args.name);
  if (target.archived) {
    const fork = mirror.withPrefix(`session branch NAME --from ${name}`);
    throw usageError(`${name} is archived. To go on from it: ${fork}`);
  }
  const lines = [`Switched to ${name}. Files on disk are not changed.`];
  const move: LoadOptions['move'] = () =>
    session.switch(args.name).then(() => ({ ...target, lines }));
  return load(mirror, { session, ref: target.head, label: args.name, move });
}

export async function listBranches(mirror: Mirror, args: Arguments): Promise<Result> {
  const session = await sessionOf(mirror, args);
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
