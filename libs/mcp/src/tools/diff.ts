import { jsonPreview } from '#agent-tools';
import { actorLabel, type Diff } from '#client';
import { READS, sessionTool, word } from '../tool.js';

const MAX_ENTRIES = 20;

function sideOf({ ref, head, entries, stateChanges, tokens }: Diff['to']): object {
  // Leave out entries without a role: the bookkeeping lines that make up most of a coding agent's transcript file.
  const messages = entries.filter(({ role }) => role !== null);
  return {
    ref,
    head,
    tokens,
    newMessages: messages.length,
    newest: messages.slice(-MAX_ENTRIES).map(({ id, kind, role, actor, preview }) => ({
      entry: id,
      role: kind === 'message' ? role : kind,
      by: actorLabel(actor),
      start: preview,
    })),
    stateChanges: stateChanges.map(({ field, from, to }) => ({
      field,
      from: jsonPreview(from),
      to: jsonPreview(to),
    })),
  };
}

export const diff = sessionTool('diff', {
  title: 'Compare two refs',
  description: `Shows what two branches, checkpoints or other refs have each done since they parted: how their newest ${MAX_ENTRIES} messages start, and their changes of model, tools and other state. Use it before a merge or a restore. It compares conversations, not files.`,
  annotations: READS,
  input: {
    to: word.describe('A ref, such as the branch that you might merge.'),
    from: word.optional().describe('The other ref. The default branch if absent.'),
  },
  async run({ from, to }, { session, usualBranch }) {
    const sides = await session.diff({ from: from ?? usualBranch, to });
    return {
      says: `They parted at ${sides.base}. read_message gives an entry in full.`,
      data: { base: sides.base, from: sideOf(sides.from), to: sideOf(sides.to) },
    };
  },
});
