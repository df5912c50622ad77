// Applies a session's policy to a command: can demand an expected version or epoch first, and autosaves and compacts afterwards.

import type { Branch } from '../aggregate/branch.js';
import type { Change, Decision } from '../aggregate/change.js';
import { isFenced, type BranchTarget } from '../aggregate/fences.js';
import { hasEnded, type Job } from '../aggregate/job.js';
import { policyOf } from '../aggregate/policy.js';
import { branchNamed, detailsOf, jobThatCompacted, type Session } from '../aggregate/session.js';
import { autosave } from '../checkpoints/decisions.js';
import { Problem } from '../common/problem.js';
import { startCompaction } from '../compactions/decisions.js';
import { isInConversation } from '../history/conversation.js';
import {
  cutKeeping,
  cutsAnything,
  earliestCut,
  systemEntriesToKeep,
  defaultKeepTokens,
} from '../history/cut.js';
import type { Entry } from '../history/entry.js';
import { tokensAfter, tokensIfCompacted } from '../history/tokens.js';
import { failJob } from '../jobs/decisions.js';

/** No automatic compaction starts if it would leave the context fewer than this many tokens below the `compactAt` limit. */
const MIN_ROOM_TOKENS = 64;
/** A compaction's summary may always use this share of the `compactAt` token limit, as what it omits is lost to later ones. */
const MIN_SUMMARY_SHARE = 0.125;
/** Another automatic compaction waits until the context has changed by this share of the `compactAt` token limit. */
const MIN_GROWTH_SHARE = 0.1;

const thresholdOf = ({ path }: Entry, share: number | null): number =>
  share !== null && path.state?.window ? share * path.state.window : Infinity;

const isOver = (head: Entry | undefined, share: number | null): boolean =>
  head !== undefined && head.path.tokens >= thresholdOf(head, share);

/** Wraps a decision in the session's policy: demands `ifVersion` or `ifEpoch` if required, then autosaves and compacts. */
export function underPolicy(target: BranchTarget, decision: Decision): Decision {
  return withAutosaveAndCompaction((change) => {
    const { details } = change.session;
    const needsFence = details && policyOf(details.policy, change.instance.defaults).requireFence;
    if (!needsFence || isFenced(target)) return decision(change);
    throw new Problem(
      'fence_required',
      'This session takes only fenced writes. Read the branch, and send its version as "ifVersion" or its epoch as "ifEpoch".',
    );
  });
}

/** Runs the decision, and then the autosave and the compaction that are due. Neither can refuse the command. */
export function withAutosaveAndCompaction(decision: Decision): Decision {
  return (start) => {
    let change = decision(start);
    const grown = change.events.find(
      (event) =>
        event.type === 'MessagesAppended' ||
        event.type === 'StateChanged' ||
        event.type === 'BranchMerged',
    );
    if (!grown || change.redundant) return change;

    const { policy } = detailsOf(change.session);
    const { autosaveAt, compactAt } = policyOf(policy, start.instance.defaults);
    const branch = branchNamed(change.session, grown.data.branch);
    const { head } = branch.move;
    const before = start.session.branches.get(branch.name)?.move.head;
    if (isOver(head, autosaveAt) && !isOver(before, autosaveAt)) change = autosave(change, branch);

    const isImport = change.events.some(({ data }) => 'imported' in data && data.imported);
    if (isImport || !isOver(head, compactAt)) return change;
    return compactIfItHelps(change, branch, thresholdOf(head, compactAt));
  };
}

/** The branch's last compaction job, if it failed or was cancelled and no rewind or other compaction has made that irrelevant. */
function lastFailure({ jobs }: Session, { lastCompaction = '', move }: Branch): Job | undefined {
  const job = jobs.get(lastCompaction);
  const isRelevant =
    job?.kind === 'compaction' &&
    job.error?.code !== 'stale_write' &&
    isInConversation(job.through, move.head) &&
    job.target.path.compacted?.compaction === move.head.path.compacted?.compaction;
  return isRelevant && (job.status === 'failed' || job.status === 'cancelled') ? job : undefined;
}

/** Whether the context has changed enough since the job was requested to justify another model call. */
function hasChangedEnough({ target }: Job, head: Entry, threshold: number): boolean {
  return (
    Math.abs(tokensAfter(target, head)) >= threshold * MIN_GROWTH_SHARE ||
    target.path.state?.window !== head.path.state?.window
  );
}

/** Starts a compaction if it can free enough room. Each attempt needs a changed context, so this cannot loop. */
function compactIfItHelps(start: Change, branch: Branch, threshold: number): Change {
  const running = start.session.jobs.get(branch.lastCompaction ?? '');
  if (running && !hasEnded(running.status)) return start;

  const { head } = branch.move;
  const landed = jobThatCompacted(start.session, head);
  if (landed?.automatic && !hasChangedEnough(landed, head, threshold)) return start;

  const through = cutKeeping(head, defaultKeepTokens(head, threshold));
  const kept = systemEntriesToKeep(head, through);
  const room = threshold - tokensIfCompacted(head, { through, kept, messages: [] });
  const aimFor = Math.floor(Math.max(room / 2, threshold * MIN_SUMMARY_SHARE));
  const minRemovable = head.path.compacted ? threshold * MIN_GROWTH_SHARE : 0;
  const removable = tokensAfter(earliestCut(head), through);
  const helps = cutsAnything(head, through) && room >= MIN_ROOM_TOKENS && removable >= minRemovable;

  const failed = lastFailure(start.session, branch);
  if (failed) {
    const wasNeverTried = failed.attempt === 0 && failed.error?.code === 'no_progress';
    if (!helps || !(wasNeverTried || hasChangedEnough(failed, head, threshold))) return start;
  }

  const { change, job } = startCompaction(start, branch, {
    through: through.id,
    aimFor: helps ? aimFor : undefined,
    needsModel: start.instance.hasModel,
    automatic: true,
  });
  if (helps) return change;
  return failJob(change, job, {
    code: 'no_progress',
    detail: `Compacting would make no progress: the context has ${head.path.tokens} tokens, the threshold is ${Math.ceil(threshold)}, and only about ${removable} of them could be summarised. Shorten the newest messages, the system prompt or the tools, or raise "compactAt". It is tried again once it can help.`,
  });
}
