// The commands `session search` and `session show`.

import { findHits, readAround, type Found, type Search, type ShownMessage } from '#agent-tools';
import { indented, plain, shortTime, usageError } from '#terminal';
import type { Mirror } from '../mirror/mirror.js';
import type { Result } from '../protocol.js';
import type { Arguments } from './arguments.js';
import { otherSessionsInProject, ownKey, sessionOf } from './scope.js';

export type Scope = 'branch' | 'session' | 'project';

const HITS_SHOWN = 10;

/** Searches the conversation's own path, all of its session, or also the other sessions of its project. */
export async function searchIn(
  mirror: Mirror,
  scope: Scope,
  search: Pick<Search, 'query' | 'role' | 'failed' | 'limit' | 'skip'>,
): Promise<Found> {
  const { client, link } = mirror;
  const others = scope === 'project' ? await otherSessionsInProject(mirror) : [];
  if (others.length > 0)
    return findHits(client, { ...search, sessions: link ? [link.key, ...others] : others });
  if (!link) return { hits: [], next: undefined };
  // The link's head is where this conversation is, even if someone else has moved its branch.
  const ref = scope === 'branch' ? link.head : undefined;
  return findHits(client, { ...search, session: link.key, ref });
}

function numberIn(option: string, typed = '0'): number {
  if (/^\d{1,9}$/.test(typed)) return Number(typed);
  throw usageError(`--${option} takes a whole number.`);
}

function adviceAfterNoHit(mirror: Mirror, scope: Scope): string[] {
  const hasProject = mirror.conversation.project !== undefined;
  return [
    ...(scope === 'branch' ? ['--all also searches the other branches.'] : []),
    ...(scope !== 'project' && hasProject
      ? ['--project also searches earlier conversations.']
      : []),
  ];
}

export async function search(mirror: Mirror, args: Arguments): Promise<Result> {
  const scope = args.project ? 'project' : args.all ? 'session' : 'branch';
  const query = { query: args.name, limit: HITS_SHOWN, skip: numberIn('skip', args.skip) };
  const { hits, next } = await searchIn(mirror, scope, query);
  if (hits.length === 0)
    return { lines: [['Nothing was found.', ...adviceAfterNoHit(mirror, scope)].join(' ')] };

  const lines = hits.flatMap(({ session, entry, kind, role, checkpoint, branch, ...hit }) => {
    const what =
      checkpoint === null ? (kind === 'message' ? role : kind) : `notes of ${checkpoint}`;
    const where = session === ownKey(mirror) ? '' : ` --session ${session}`;
    const heading = `${entry}${where}  ${what ?? kind}, on ${branch}, ${shortTime(hit.time)}`;
    return [plain(heading), ...indented(hit.snippet)];
  });
  const more = next === undefined ? [] : [`For more hits, add: --skip ${next}`];
  return {
    lines: [...lines, `To open a hit: ${mirror.withPrefix('session show ENTRY')}`, ...more],
  };
}

const linesOf = ({ entry, role, text }: ShownMessage, about = ''): string[] => [
  plain(`${entry}  ${role}${about}`),
  ...indented(text),
];

export async function showEntry(mirror: Mirror, args: Arguments): Promise<Result> {
  const [, entry] = /^\[?(e\d+)\]?$/.exec(args.name) ?? [];
  if (entry === undefined) throw usageError('An entry is named like e12.');
  const session = await sessionOf(mirror, args);
  const ref = session.key === mirror.link?.key ? mirror.link.head : undefined;
  const offset = numberIn('offset', args.offset);
  const around = await readAround(session, { entry, ref, offset });
  const { before, message, after, branch, time, descriptions = [] } = around;
  const aside = around.aside ? ", a sub-agent's or a side line" : '';
  return {
    lines: [
      ...before.flatMap((one) => linesOf(one)),
      ...linesOf(message, `, on ${branch}, ${shortTime(time)} (this entry${aside})`),
      ...(message.next === undefined ? [] : [`To read on, add: --offset ${message.next}`]),
      ...descriptions.flatMap(({ kind, checkpoint, text }) =>
        linesOf({ entry, role: checkpoint === undefined ? kind : `notes of ${checkpoint}`, text }),
      ),
      ...after.flatMap((one) => linesOf(one)),
    ],
  };
}
