// What the HTTP API answers, stated once: the OpenAPI document, the server's presenters and the
// client's types all come from here. A field may be added, but never removed or changed.

import { z } from 'zod';

const count = z.int().nonnegative();
const entryId = z.string().describe('An entry id, such as e12.');
const strings = z.array(z.string()).readonly();
const time = z.string().describe('ISO 8601, in UTC.');
const asSent = z.unknown().describe('Exactly the JSON text that was sent.');

const actor = z.object({ id: z.string(), verified: z.boolean() });
const labels = z.union([strings, z.record(z.string(), z.string())]);
const openCall = z.object({ id: z.string(), name: z.string(), entry: entryId });
const revision = count.describe("The session's revision.");

const position = {
  branch: z.string(),
  head: entryId,
  version: count.describe('The revision of the event that last moved the branch.'),
  epoch: count.describe('The revision of the event that created or last rewound the branch.'),
};
const versionTime = time.optional().describe('When `version` was made. Send it as `sinceTime`.');
const written = { revision, ...position };

/** A ref that is not a position of a branch has a head, and nothing else of a position. */
const read = {
  revision,
  branch: position.branch.nullable(),
  head: position.head,
  version: position.version.nullable(),
  epoch: position.epoch.nullable(),
};

const page = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), next: z.string().nullable().describe('The next `cursor`.') });

const duration = z.union([z.number(), z.string()]).describe('Seconds, or such as `24h`.');

const policy = z
  .object({
    autosaveAt: z.number().nullable(),
    compactAt: z.number().nullable(),
    digestAfter: duration.nullable(),
    retainFor: duration.nullable(),
    requireFence: z.boolean().nullable(),
  })
  .describe("The rules in force: the session's own, or else the server's. `null` is off.");

const activeAt = time.describe(
  "When somebody last wrote to it or, after an import, the log's last time. Jobs and autosaves do not count.",
);

const sessionSummary = z.object({
  key: z.string(),
  title: z.string().nullable(),
  format: z.string(),
  labels,
  policy,
  dataRules: strings.describe(
    'No model is sent the session, unless the server allows each of these.',
  ),
  closed: z.boolean(),
  startedAt: time.describe('The first time in an imported log, or else `createdAt`.'),
  activeAt,
  activeBranch: z.string(),
  revision,
  createdAt: time,
  createdBy: actor,
  updatedAt: time,
});

const branch = z.object({
  name: z.string(),
  ...position,
  title: z.string().nullable(),
  archived: z.boolean(),
  active: z.boolean(),
  forkedFrom: z
    .object({ ref: z.string(), entry: entryId, branch: z.string().nullable() })
    .nullable(),
  leftBehind: strings.describe('The last ten heads that a restore left, newest first.'),
  messageCount: count,
  tokens: count,
  createdAt: time,
  createdBy: actor,
  updatedAt: time,
});

const checkpoint = z.object({
  name: z.string(),
  entry: entryId,
  branch: z.string(),
  notes: asSent,
  actor,
  time,
  revision,
});

const prose = z.union([z.string(), z.array(z.unknown()).readonly()]).nullable();

const briefing = checkpoint.extend({
  session: z.string(),
  task: z.string().nullable(),
  progress: prose,
  blockers: prose,
  decisions: prose,
  nextAction: z.string().nullable(),
  files: z.array(z.object({ path: z.string(), hash: z.string().nullable() })),
  quoted: z.boolean().describe('It has no notes, so these are quoted from the transcript.'),
  openToolCalls: z.array(openCall),
  entriesSince: count.describe('How many entries its branch has that it does not.'),
  unmergedWork: z
    .string()
    .nullable()
    .describe('What other branches have that its branch lacks. In `Resume`, the item has this.'),
  text: z.string().describe('All of it as Markdown.'),
});

const entryKind = z.enum(['root', 'message', 'state', 'merge', 'compaction']);

const writtenAt = time
  .optional()
  .describe("Of an imported message: its own time. `time` is the import's.");

const entry = z.object({
  id: entryId,
  parent: entryId.nullable(),
  kind: entryKind,
  branch: z.string().describe('The branch that it was written on.'),
  actor,
  time,
  writtenAt,
  revision,
  format: z.string().nullable(),
  message: asSent.describe('The message. Of a merge or a compaction, the one with the summary.'),
  meta: asSent,
  preview: z.string().describe('The start of the message as plain text, on one line.'),
  role: z.string().nullable(),
  tokens: count.describe('The size of the context that ends here.'),
  messages: z.array(asSent).optional().describe('Of a merge or a compaction: all its messages.'),
  resumes: entryId
    .optional()
    .describe("On a line of a tool's log: the earlier entry that the conversation goes on from."),
  through: entryId.optional().describe('Of a compaction: the last entry that it stands for.'),
  state: z.object({ mode: z.enum(['patch', 'replace']), value: asSent }).optional(),
  job: z.string().optional().describe('The job that wrote it.'),
  covers: strings.optional().describe('Of a summary: the original entries that it stands for.'),
  origin: z
    .object({ entry: entryId, branch: z.string(), actor, time })
    .optional()
    .describe('Of a verbatim copy: where the message was first written.'),
  usage: asSent.optional(),
  seen: count.optional(),
});

const job = z.object({
  id: z.string(),
  kind: z.enum(['merge', 'compaction', 'notes', 'digest']),
  automatic: z.boolean().describe("The session's policy asked for it."),
  status: z.enum(['pending', 'running', 'waiting', 'done', 'failed', 'cancelled']),
  ...written,
  strategy: z.enum(['summarize', 'verbatim']),
  sources: strings.describe('The entries that the sources were pinned to.'),
  sourceRefs: strings.describe('The sources as they were typed.'),
  preview: z.boolean(),
  summary: z.string().nullable(),
  summarizer: z.string().nullable().describe('`extractive`, `caller`, or `PROVIDER/MODEL`.'),
  model: z.string().nullable(),
  usage: z
    .object({ inputTokens: count, outputTokens: count, calls: count })
    .nullable()
    .describe('Also of a job that failed, and of attempts that another merge overtook.'),
  checks: z
    .object({
      rejected: strings.describe(
        'Why each rejected answer was rejected, such as `refusal`, `echo`, `loop`, `unrelated` or `unsupported`. More may be added.',
      ),
      removedClaims: count.describe(
        'Claims that were taken out, because the record lacks a path, name or number in them.',
      ),
    })
    .nullable()
    .describe("What the checks did to a model's prose. Null if nothing was checked."),
  blockedByDataRules: strings.describe(
    "The session's data rules that kept a model from writing it.",
  ),
  tokensBefore: count.nullable().describe('What a merge covers. Otherwise, the context.'),
  tokensAfter: count.nullable().describe('The summary. Of a compaction, the context.'),
  droppedCitations: strings.describe('Entries that the model cited, but that are not covered.'),
  progress: z
    .number()
    .nullable()
    .describe('The share that has been read, when that takes several calls.'),
  through: entryId.nullable().describe('Of a compaction: the last entry that it stands for.'),
  checkpoint: z.string().nullable().describe('Of notes.'),
  nothingNew: z.boolean(),
  covers: strings.describe('The original entries that the merge brings.'),
  leftOut: strings.describe('New, but not brought: half a tool exchange, or opaque.'),
  entries: strings.describe('What landed on the target.'),
  before: entryId.nullable().describe('Restore to this to undo it.'),
  cancelledEffects: strings.describe('The unclaimed effects of the sources that it has archived.'),
  waitingFor: z.array(openCall),
  stateDifferences: z.array(z.object({ source: z.string(), fields: strings })),
  error: z.object({ code: z.string(), detail: z.string() }).nullable(),
  attempts: count,
  requestedBy: actor,
  requestedAt: time,
  updatedAt: time,
});

const stamp = z.object({ actor, time, revision: count });
const reason = z.string().nullable();

const effect = z.object({
  id: z.string(),
  kind: z.string(),
  status: z
    .enum([
      'awaiting_approval',
      'approved',
      'queued',
      'claimed',
      'unknown',
      'completed',
      'failed',
      'denied',
      'cancelled',
    ])
    .describe(
      '`approved` and `queued` can be claimed. `unknown` is a claim whose lease has run out.',
    ),
  ...position,
  branch: z
    .string()
    .describe('Its owner. `head`, `version` and `epoch` are as they were when it was queued.'),
  needsApproval: z.boolean(),
  payload: asSent,
  queued: stamp,
  decision: stamp.extend({ reason }).nullable().describe('Its approval or denial.'),
  claim: stamp.extend({ leaseUntil: time }).nullable(),
  completion: stamp.extend({ result: asSent }).nullable(),
  cancellation: stamp
    .extend({ cause: z.enum(['requested', 'rewound', 'archived', 'imported']), reason })
    .nullable(),
});

const rewind = z.object({
  cancelledEffects: strings.describe(
    'The effects that nobody had claimed, and that nobody can now.',
  ),
  claimedEffects: strings.describe(
    "The branch's effects that are under way, or of unknown outcome.",
  ),
  completedEffects: strings.describe(
    "The branch's effects that have happened, and are not undone. After a rewind other than a restore, the last 100.",
  ),
});

const revivedGrants = z
  .array(z.unknown())
  .describe(
    'The grants that had been taken away, and hold again: items of an array, or names in an object.',
  );

const move = z.object({
  kind: z.enum([
    'create',
    'fork',
    'append',
    'state',
    'merge',
    'compaction',
    'restore',
    'replace',
    'rewind',
  ]),
  before: entryId.nullable(),
  head: entryId,
  version: position.version,
  epoch: position.epoch,
  actor,
  time,
});

const event = z.object({
  session: z.string(),
  revision,
  type: z.string(),
  branch: z.string().nullable(),
  actor,
  time,
  hash: z.string(),
  data: z.record(z.string(), z.unknown()),
  bodies: z.array(z.object({ sha256: z.string(), bytes: count })).readonly(),
});

const glimpse = entry.pick({ id: true, kind: true, role: true, preview: true });
const glimpses = z.object({
  count,
  entries: z.array(glimpse).describe('Oldest first. At most the last 20.'),
});
const stateChange = z.object({ field: z.string(), from: asSent, to: asSent });

const step = event.extend({
  move: z
    .object({
      before: entryId.nullable().describe('Null for a new branch.'),
      head: entryId,
      added: glimpses,
      removed: glimpses,
      stateChanges: z.array(stateChange),
      tokensBefore: count.nullable(),
      tokens: count,
    })
    .nullable()
    .describe('What it did to the path of its branch, if anything.'),
});

const author = z.object({ actor, branch: z.string() });

const blamed = glimpse.omit({ id: true }).extend({
  entry: entryId,
  ...author.shape,
  time,
  original: entryId.describe('Where it was first written, by `actor` on `branch` at `time`.'),
  broughtBy: z
    .object({ job: z.string(), requestedBy: actor, branch: z.string() })
    .nullable()
    .describe('The merge or compaction that put it on this path.'),
  summarizes: z
    .array(author.extend({ entries: strings }))
    .describe(
      'Of a summary: the messages that it stands for, at any remove, by who wrote them where.',
    ),
});

const diffSide = z.object({
  ref: z.string(),
  head: entryId,
  count: count.describe('How many entries come after the base.'),
  entries: z.array(entry).describe('Those, or the `last` of them, oldest first.'),
  stateChanges: z.array(stateChange),
  usage: z.object({ inputTokens: count, outputTokens: count }),
  tokens: count,
});

const graphNode = z.object({
  id: entryId,
  parent: entryId.nullable().describe('The nearest ancestor in the graph.'),
  folded: count.describe('How many entries between the two are left out.'),
  mergedFrom: strings,
  kind: entryKind,
  branch: z.string(),
  actor,
  time,
  writtenAt,
  role: z.string().nullable(),
  preview: z.string(),
  compacts: z.boolean().describe("It is a compaction, also one in a tool's log."),
  leftBehind: z.boolean().describe('It ends a path that no branch holds any more.'),
});

const content = [
  z.object({ type: z.enum(['text', 'reasoning']), text: z.string() }),
  z.object({
    type: z.literal('media'),
    kind: z.enum(['image', 'audio', 'file']),
    url: z.string().nullable().describe('Null if it is `cut`, or only its provider has it.'),
  }),
  z.object({ type: z.literal('other'), name: z.string(), text: z.string() }),
] as const;

const tool = z.object({
  name: z.string(),
  gist: z.string().describe('Its command, its path or its first text, on one line.'),
});

const part = z.union([
  ...content,
  tool.extend({ type: z.literal('call'), id: z.string(), input: z.string() }),
  z.object({
    type: z.literal('result'),
    call: tool.extend({ entry: entryId }).nullable(),
    failed: z.boolean().describe('Its format says so, or its text reads so.'),
    parts: z.array(z.union(content)),
  }),
]);

const passage = entry
  .pick({
    id: true,
    kind: true,
    branch: true,
    actor: true,
    time: true,
    writtenAt: true,
    tokens: true,
    through: true,
    job: true,
    origin: true,
  })
  .extend({
    position: count.describe('Its place in the transcript, from 0.'),
    previous: entryId.describe('Fork from this to have the conversation as it was before.'),
    compacted: z.boolean().describe('In the context, a summary stands for it.'),
    messages: z.array(z.object({ role: z.string(), aborted: z.boolean(), parts: z.array(part) })),
    state: z.string().optional().describe('Of a change of state: its JSON text.'),
    cut: z.boolean().describe('Something long has been shortened. `full` gives all.'),
  });

const indicators = z.record(
  z.string(),
  z.looseObject({ status: z.enum(['up', 'degraded', 'down']) }),
);

const parallel = 'One for each of `messages`.';

const upkeep = {
  autosaved: strings.describe('The checkpoints that this write saved.'),
  compaction: z
    .string()
    .nullable()
    .describe('The job that this write set off, or that is still compacting the branch.'),
};

const resumed = z.object({
  session: z.string(),
  title: z.string().nullable(),
  ...written,
  activeAt,
  closed: z.boolean(),
  dataRules: sessionSummary.shape.dataRules,
  unmerged: z
    .array(z.object({ branch: z.string(), head: entryId, movedAt: z.string() }))
    .describe('Up to 10 other branches with work that this one lacks, the latest first.'),
  unmergedWork: z
    .string()
    .nullable()
    .describe('A summary of that work, if there is room for one. A `digest` ends with it too.'),
  kind: z.enum(['whole', 'digest']),
  tokens: count.describe('Of the context or the digest, the unmerged work and the briefing.'),
  state: asSent.optional(),
  messages: z.array(asSent).optional(),
  entries: strings.optional(),
  formats: strings.optional(),
  openToolCalls: z.array(openCall).optional(),
  digest: z.string().optional(),
  summarizer: z.string().optional(),
  briefing: briefing.nullable().describe('Of its latest checkpoint that has notes.'),
});

const restored = z.object({
  ...written,
  before: entryId.describe('Restore to this to undo it.'),
  ...rewind.shape,
  revivedGrants,
});

export const answers = {
  Health: z.object({ status: z.literal('ok') }),
  Readiness: z.object({
    status: z.enum(['ok', 'degraded', 'error', 'shutting_down']),
    info: indicators,
    error: indicators,
    details: indicators,
  }),
  Projections: z.object({
    redis: z.enum(['up', 'down', 'not configured']),
    catalog: z.object({
      store: z.enum(['redis', 'embedded']),
      events: count.describe('How many it has taken in.'),
      progress: z.number().describe('Roughly how much of the log that is, from 0 to 1.'),
      eventsBehind: count.describe('Counted only as far as about 1,000.'),
      lagSeconds: z.number().describe('The age of the oldest event that it lacks.'),
      upToDate: z.boolean(),
    }),
  }),
  Problem: z.looseObject({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string(),
    detail: z.string(),
  }),
  Written: z.object({ revision }),
  BranchWritten: z.object(written),
  Session: sessionSummary.extend(position),
  SessionPage: page(sessionSummary.extend({ branchCount: count })),
  Closed: z.object({
    revision,
    autosaved: upkeep.autosaved,
    job: z.string().describe('The job of the digest.'),
  }),
  Resume: z.object({
    items: z.array(resumed).describe('The most recently active first.'),
    tokens: count,
    omitted: strings.describe('The keys of those that did not fit `maxTokens`.'),
  }),
  Appended: z.object({
    ...written,
    versionTime,
    parent: entryId.describe('The entry that the messages were put after.'),
    entries: strings,
    skipped: strings.describe('The `meta` ids that were on the path already.'),
    tokens: count,
    landed: strings.describe('The jobs of waiting merges that have now landed.'),
    ...rewind.partial().shape,
    ...upkeep,
  }),
  Messages: z.object({
    ...read,
    messages: z.array(asSent),
    entries: strings.describe(parallel),
    formats: strings.describe(parallel),
    meta: z.array(asSent).describe(parallel),
  }),
  StateWritten: z.object({
    ...written,
    parent: entryId.describe('The entry that the change was put after.'),
    state: asSent.describe('After a patch, null for a token that may not read.'),
    ...upkeep,
  }),
  Context: z.object({
    ...read,
    versionTime,
    state: asSent.optional().describe('Left out only when it is as it was at `since`.'),
    tokens: count,
    openToolCalls: z.array(openCall),
    keep: count.optional().describe('With `since`: how many of the earlier messages still stand.'),
    system: asSent.optional().describe('With `for=anthropic`, if there is a system prompt.'),
    tools: asSent.optional().describe('With `for`, if there are any.'),
    messages: z.array(asSent),
    entries: strings.describe(
      `${parallel} With \`for\`: the first that it was made from, or e0 for the state.`,
    ),
    formats: strings.describe(parallel),
    repairs: z
      .array(z.object({ kind: z.string(), entry: entryId.nullable(), detail: z.string() }))
      .describe('What `for` and `maxTokens` changed. Without them, nothing.'),
  }),
  Transcript: z.object({
    ...read,
    length: count.describe('How many items it has in all.'),
    tokens: count,
    contextWindow: count.nullable(),
    openToolCalls: z.array(openCall),
    shared: z
      .object({ entry: entryId, length: count })
      .optional()
      .describe('With `against`: the last entry of both, and how many items they share.'),
    items: z.array(passage),
  }),
  Entry: entry,
  EntryPage: page(entry),
  Graph: z.object({
    revision,
    branches: z.array(branch),
    checkpoints: z.array(checkpoint.pick({ name: true, entry: true })),
    nodes: z.array(graphNode).describe('Newest first.'),
  }),
  Diff: z.object({ revision, base: entryId, from: diffSide, to: diffSide }),
  Checkpoint: checkpoint,
  CheckpointSaved: checkpoint.extend({
    ...written,
    job: z.string().nullable().describe('With `describe`: the job that writes the notes.'),
  }),
  Briefing: briefing,
  CheckpointPage: page(checkpoint),
  SessionCheckpointPage: page(checkpoint.extend({ session: z.string() })),
  Restored: restored,
  Undone: restored.extend({ undone: move.describe('The move that was taken back.') }),
  RestorePlan: z.object({
    ...written,
    entry: entryId.describe('Where the head would go.'),
    leaves: count.describe('How many messages would leave the conversation.'),
    brings: count.describe('How many would enter it.'),
    ...rewind.shape,
    failedJobs: strings.describe('The unfinished merges and compactions that would fail.'),
    revivedGrants,
  }),
  Branch: branch.extend({ revision }),
  Status: branch.extend({
    session: z.string(),
    revision,
    ...sessionSummary.pick({ closed: true, dataRules: true }).shape,
    contextWindow: count.nullable(),
    openToolCalls: z.array(openCall),
    lastMove: move,
    checkpoint: z
      .object({ name: z.string(), entry: entryId, entriesSince: count })
      .nullable()
      .describe("The one nearest to the head, of those on the branch's path."),
    unfinishedJobs: z
      .array(job.pick({ id: true, kind: true, status: true }))
      .describe('Those that would move the branch.'),
    unfinishedEffects: z.array(effect.pick({ id: true, kind: true, status: true })),
    unmerged: z
      .array(z.object({ branch: z.string(), head: entryId }))
      .describe('Other branches with work that this one lacks, the latest first.'),
  }),
  Forked: branch.extend({ revision, revivedGrants }),
  BranchUpdated: branch.extend({ revision, cancelledEffects: rewind.shape.cancelledEffects }),
  BranchPage: page(branch),
  MovePage: page(move),
  Job: job,
  JobPage: page(job),
  Effect: effect.extend({ revision }),
  EffectPage: page(effect),
  Event: event,
  EventPage: page(event),
  StepPage: page(step),
  Blame: z.object({
    ...read,
    items: z.array(blamed).describe('One for each entry of the context.'),
  }),
  Verification: z.object({
    ok: z.boolean(),
    revision: count.describe('The last event or, if not `ok`, the first that is wrong.'),
    hash: z.string().nullable(),
    problem: z.string().nullable(),
  }),
  Imported: z.object({
    ...written,
    format: z.string(),
    ...rewind.partial().shape,
    report: z.object({
      messages: count.describe('In the file. Of a log, all its records.'),
      added: count.describe('Those that the branch did not hold yet.'),
      forked: z.boolean().describe('The file parts ways with the branch, and went to a new one.'),
      stateChanged: z.boolean(),
      ignoredFields: strings,
      bookkeeping: z
        .record(z.string(), count)
        .describe('How many of the added lines are stored but are no messages, by their type.'),
      notes: z
        .array(z.object({ line: count, lastLine: count, kind: z.string(), detail: z.string() }))
        .describe('What was skipped, bridged, rewound or compacted, by line from 1.'),
      moreNotes: count.describe('How many lines have a note beyond those 1,000.'),
      warnings: strings
        .optional()
        .describe('What the tool would send its model, but the session lacks.'),
      branches: strings
        .optional()
        .describe("The branches that got the conversation's other versions."),
    }),
    bundle: z
      .object({
        hash: z.string().describe('Of its last event.'),
        events: count,
        addedEvents: count.describe('Those that the session did not hold yet.'),
        unclaimedEffects: strings.describe(
          'They can be claimed here, and also where the bundle was made.',
        ),
      })
      .optional(),
  }),
};

export type AnswerName = keyof typeof answers;
export type Answer<Name extends AnswerName> = z.infer<(typeof answers)[Name]>;
