// Makes a coding agent continue from a point in the stored history, with that point's messages, model and approvals.

import type { Session } from '#client';
import { plain, usageError } from '#terminal';
import type { Mirror } from '../mirror/mirror.js';
import { settingsAt } from '../mirror/settings.js';
import type { Approval, Result } from '../protocol.js';
import type { Position } from '../state/links.js';

export interface LoadOptions {
  readonly session: Session;
  readonly ref: string;
  /** Describes the loaded conversation in the host's list, for example `main at before-refactor`. */
  readonly label: string;
  /** Moves or creates a branch at the entry being loaded. Returns the branch's position, and text to show to the user. */
  readonly move: (entry: string) => Promise<Position & { lines: readonly string[] }>;
}

export const undoHint = (mirror: Mirror, entry: string): string =>
  `To undo: ${mirror.withPrefix(`checkpoint restore ${entry}`)}`;

const listed = (heading: string, approvals: readonly Approval[]): string[] =>
  approvals.length > 0 ? [heading, ...approvals.map(({ name }) => `  ${plain(name)}`)] : [];

/** Picks the approvals to withdraw: those granted after the restored point. `atEntry` lists the ones granted by then. */
function reviewApprovals(
  now: readonly Approval[],
  atEntry: readonly string[] | undefined,
): { revoke: string[]; lines: string[] } {
  if (!atEntry) {
    const heading = 'The approvals of that point were not recorded, so these all still stand:';
    return { revoke: [], lines: listed(heading, now) };
  }
  const later = now.filter(({ name }) => !atEntry.includes(name));
  const revocable = later.filter(({ isRevocable }) => isRevocable);
  const irrevocable = later.filter(({ isRevocable }) => !isRevocable);
  return {
    revoke: revocable.map(({ name }) => name),
    lines: [
      ...listed('These approvals were given later, and are withdrawn:', revocable),
      ...listed(
        'These approvals were given later, and still stand. Anabranch cannot withdraw them:',
        irrevocable,
      ),
    ],
  };
}

/** Prepares the agent to continue from `ref`, and only then moves the branch, so that a failed load moves nothing. */
export async function load(
  mirror: Mirror,
  { session, ref, label, move }: LoadOptions,
): Promise<Result> {
  if (mirror.conversation.obstacle) throw usageError(mirror.conversation.obstacle);
  const { entry, settings, lastReplyBy } = await settingsAt(session, ref, mirror.host.name);
  const { title: about, format } = await session.get();
  const model = settings?.model ?? (format === mirror.host.name ? lastReplyBy : undefined);
  const title = about ? `${label}: ${about}` : label;
  const prepared = await mirror.conversation.prepare({ session, entry, title, model });
  const moved = await move(entry).catch(async (error: unknown) => {
    await prepared.discard();
    throw error;
  });
  await mirror.linkPrepared(prepared, session, moved, settings);

  const { model: current, approvals = [] } = mirror.settings;
  const { revoke, lines: aboutApprovals } = reviewApprovals(approvals, settings?.approvals);
  // The host's name for a model may have a `provider/` prefix that the name in a stored reply lacks.
  const changesModel = model !== undefined && !`/${current ?? model}`.endsWith(`/${model}`);
  return {
    lines: [
      ...moved.lines,
      ...(changesModel ? [`The model is ${plain(model)} again.`] : []),
      ...aboutApprovals,
      ...(prepared.advice ?? []),
    ],
    load: prepared.load,
    model,
    revoke,
  };
}

/** Loads a branch at its current head. */
export async function loadBranch(
  mirror: Mirror,
  session: Session,
  name: string,
  lines: readonly string[],
): Promise<Result> {
  const position = await session.branch(name);
  const move = (): ReturnType<LoadOptions['move']> => Promise.resolve({ ...position, lines });
  return load(mirror, { session, ref: position.head, label: name, move });
}
