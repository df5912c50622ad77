import type { BodyIndex, EntryId, PinnedRef, Stamp } from './common.js';
import type { OfJob, WrittenText } from './jobs.js';

export interface BranchEvents {
  /** `source` is the branch that the ref was taken from, where `from` names none. */
  BranchForked: { branch: string; from: PinnedRef; title?: string; source?: string };
  /** An undo has `undidTo`: the version of the branch that it goes back to. */
  BranchRestored: { branch: string; before: EntryId; entry: EntryId; undidTo?: number } & (
    { ref: string } | { replaceLast: number }
  );
  BranchSwitched: { branch: string; previous: string };
  BranchUpdated: { branch: string; title?: string | null; archived?: boolean } & Partial<OfJob>;
}

export interface CheckpointEvents {
  CheckpointSaved: {
    name: string;
    branch: string;
    ref: string;
    entry: EntryId;
    notes?: BodyIndex;
    automatic?: true;
  };
  CheckpointDeleted: { name: string; entry: EntryId; branch?: string };
  /** The checkpoint as it was `saved`, with new notes. */
  CheckpointDescribed: OfJob &
    WrittenText & { name: string; entry: EntryId; saved: Stamp; notes: BodyIndex };
}
