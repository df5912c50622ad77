import { z } from 'zod';
import { jsonPreview } from '#agent-tools';
import type { Session } from '#client';
import { fenceOf } from '../positions.js';
import { refusalOf } from '../refusals.js';
import { branchField, REPLACES, sessionTool, word } from '../tool.js';
import { addNote, noteField } from './notes.js';

const MAX_EFFECTS = 5;

async function describeEffects(
  session: Session,
  ids: readonly string[],
): Promise<object | undefined> {
  if (ids.length === 0) return undefined;
  const latest = ids.slice(-MAX_EFFECTS).map((id) =>
    session.effect(id).then(
      ({ kind, payload }) => ({ id, kind, payload: jsonPreview(payload) }),
      // The restore has already succeeded, so if a side effect's details cannot be fetched, return just its id.
      () => ({ id }),
    ),
  );
  return { count: ids.length, latest: await Promise.all(latest) };
}

export const restore = sessionTool('restore', {
  title: 'Restore a branch',
  description:
    'Moves a stored branch back to a checkpoint or other ref, for every agent that uses the branch. What it leaves stays in the history, but the effects that the branch has queued are cancelled for good, and its unfinished merges fail. It cannot undo changes to files, or anything that has been sent or run. It cannot erase your own context either, unless your host reads its conversation from this branch: then you lose all that came after the ref, this call included, so say in "note" what you have learned. To look at an earlier point without moving anything, use get_briefing, read_context or fork_branch.',
  annotations: REPLACES,
  input: {
    ref: word.describe('Where to go: a checkpoint, an entry such as e12, or REF~3.'),
    note: noteField
      .optional()
      .describe('Is added after the ref: why you went back, and what not to try again.'),
    branch: branchField.describe('The branch to move. The default branch if absent.'),
    ifVersion: z.int().min(0).optional().describe('Refuse if it has moved since this version.'),
    grants: z
      .enum(['keep', 'drop'])
      .optional()
      .describe('Whether the standing permissions of that point come back. "keep" if absent.'),
  },
  async run({ ref, note, branch: named, ...options }, place) {
    const { session } = place;
    const restored = await session.restore(ref, { ...options, ...(await fenceOf(place, named)) });
    const { branch, head, before, epoch, revivedGrants } = restored;
    const noted =
      note === undefined
        ? undefined
        : await addNote(place, { branch, ifEpoch: epoch }, note).catch(refusalOf);
    const [cancelled, underWay, notUndone] = await Promise.all(
      [restored.cancelledEffects, restored.claimedEffects, restored.completedEffects].map((ids) =>
        describeEffects(session, ids),
      ),
    );
    const revived = revivedGrants.length > 0 ? revivedGrants.map(jsonPreview) : undefined;
    const says = [
      `Restored the stored branch to ${head}. To go forward again, restore to ${before}.`,
      'Changes to files have not been undone. If you can still see the later messages, your host keeps its own context: treat them as abandoned.',
      cancelled && 'The effects in "cancelled" will not happen.',
      underWay && 'The effects in "underWay" could not be stopped, and may have happened.',
      notUndone && 'The effects in "notUndone" have happened: do not repeat them.',
      revived && 'Permissions that had been taken away hold again: tell the user.',
      noted &&
        (noted.isError ? `Do not restore again. As for the note: ${noted.says}` : noted.says),
    ];
    return {
      says: says.filter(Boolean).join(' '),
      data: {
        branch,
        restoredTo: head,
        before,
        cancelled,
        underWay,
        notUndone,
        revivedGrants: revived,
        note: noted?.data,
      },
    };
  },
});
