import type { Answer } from '#contract';
import type { Exact } from './exact.js';
import type { Call } from './request.js';
import type { Transport } from './transport.js';
import type {
  AppendOptions,
  Blame,
  BranchInfo,
  Briefing,
  Checkpoint,
  CheckpointOptions,
  CompactOptions,
  Context,
  ContextOptions,
  Diff,
  Effect,
  EffectFilter,
  EffectOptions,
  Entry,
  ExportOptions,
  Fences,
  FollowOptions,
  ForkOptions,
  Graph,
  ImportFile,
  ImportOptions,
  Job,
  LogEvent,
  LogFilter,
  MergeOptions,
  Page,
  Paging,
  ReplayStep,
  RestoreOptions,
  SessionInfo,
  SessionOptions,
  State,
  StatePatch,
  Status,
  Target,
  TranscriptOptions,
  WaitOptions,
  Write,
} from './types.js';
import { checkIsFile } from './upload.js';

const LONG_POLL_SECONDS = 20;
const IMPORT_TIMEOUT_MS = 30 * 60 * 1000;

/** One method for each route of a session. It holds no state, and fences only when told to. */
export class SessionRoutes {
  /** Use `Anabranch.session`. */
  constructor(
    private readonly transport: Transport,
    readonly key: string,
  ) {}

  get(): Promise<SessionInfo> {
    return this.read([]);
  }

  put(options: SessionOptions = {}): Promise<SessionInfo> {
    return this.write('PUT', [], options);
  }

  /** Autosaves, and asks for a digest. A later write reopens it. */
  close(options: Write = {}): Promise<Answer<'Closed'>> {
    return this.write('POST', ['close'], options);
  }

  delete(options: Write = {}): Promise<Answer<'Written'>> {
    return this.write('DELETE', [], options);
  }

  append(
    messages: readonly unknown[],
    options: AppendOptions & Target & { seen?: number } = {},
  ): Promise<Answer<'Appended'>> {
    return this.write('POST', ['messages'], { ...options, messages });
  }

  context<Message = unknown>(
    query: ContextOptions & { ref?: string } = {},
  ): Promise<Context<Message>> {
    return this.read(['context'], query);
  }

  messages(
    query: { ref?: string; last?: number; after?: string } = {},
  ): Promise<Answer<'Messages'>> {
    return this.read(['messages'], query);
  }

  patchState(
    state: StatePatch | Exact,
    options: Write & Target = {},
  ): Promise<Answer<'StateWritten'>> {
    return this.write('PATCH', ['state'], { ...options, state });
  }

  putState(state: State | Exact, options: Write & Target = {}): Promise<Answer<'StateWritten'>> {
    return this.write('PUT', ['state'], { ...options, state });
  }

  saveCheckpoint(
    name: string,
    options: CheckpointOptions & Target = {},
  ): Promise<Answer<'CheckpointSaved'>> {
    return this.write('POST', ['checkpoints', name], options);
  }

  checkpoint(name: string): Promise<Checkpoint> {
    return this.read(['checkpoints', name]);
  }

  briefing(name: string): Promise<Briefing> {
    return this.read(['checkpoints', name, 'briefing']);
  }

  checkpoints(query: Paging = {}): Promise<Page<Checkpoint>> {
    return this.read(['checkpoints'], query);
  }

  deleteCheckpoint(name: string, options: Write = {}): Promise<Answer<'Written'>> {
    return this.write('DELETE', ['checkpoints', name], options);
  }

  restore(ref: string, options: RestoreOptions & Target = {}): Promise<Answer<'Restored'>> {
    return this.write('POST', ['restore', ref], options);
  }

  /** Takes back the branch's last move. Another undo goes further back. */
  undo(options: RestoreOptions & Target = {}): Promise<Answer<'Undone'>> {
    return this.write('POST', ['undo'], options);
  }

  /** What `restore` would cancel, and what it could not undo. It writes nothing. */
  planRestore(ref: string, query: { branch?: string } = {}): Promise<Answer<'RestorePlan'>> {
    return this.read(['restore', ref], query);
  }

  fork(name: string, options: ForkOptions & Target = {}): Promise<Answer<'Forked'>> {
    return this.write('POST', ['branches'], { ...options, name });
  }

  branch(name: string): Promise<BranchInfo> {
    return this.read(['branches', name]);
  }

  /** Where a branch stands, and what is unfinished on it. */
  status(query: { branch?: string } = {}): Promise<Status> {
    return this.read(['status'], query);
  }

  branches(query: Paging = {}): Promise<Answer<'BranchPage'>> {
    return this.read(['branches'], query);
  }

  updateBranch(
    name: string,
    options: Write & Fences & { title?: string | null; archived?: boolean },
  ): Promise<Answer<'BranchUpdated'>> {
    return this.write('PATCH', ['branches', name], options);
  }

  moves(name: string, query: Paging = {}): Promise<Answer<'MovePage'>> {
    return this.read(['branches', name, 'moves'], query);
  }

  /** `-` is the branch that was active before. */
  switch(name: string, options: Write & Fences = {}): Promise<BranchInfo> {
    return this.write('POST', ['switch', name], options);
  }

  /** Asks for a merge. `settled` waits for it. */
  merge(sources: readonly string[], options: MergeOptions & Target = {}): Promise<Job> {
    return this.write('POST', ['merges'], { ...options, sources });
  }

  /** Asks for a compaction. `settled` waits for it. */
  compact(options: CompactOptions & Target = {}): Promise<Job> {
    return this.write('POST', ['compactions'], options);
  }

  /** The job once it has ended, or is `waiting` for a tool result. */
  async settled(job: Job | string, { onProgress }: WaitOptions = {}): Promise<Job> {
    let latest = typeof job === 'string' ? await this.job(job) : job;
    while (latest.status === 'pending' || latest.status === 'running') {
      onProgress?.(latest);
      latest = await this.job(latest.id, { wait: onProgress ? 1 : LONG_POLL_SECONDS });
    }
    return latest;
  }

  job(id: string, query: { wait?: number } = {}): Promise<Job> {
    const waitMs = (query.wait ?? 0) * 1000;
    return this.transport.json({ method: 'GET', path: this.path(['jobs', id]), query, waitMs });
  }

  jobs(query: Paging = {}): Promise<Page<Job>> {
    return this.read(['jobs'], query);
  }

  cancelJob(id: string, options: Write = {}): Promise<Job> {
    return this.write('POST', ['jobs', id, 'cancel'], options);
  }

  queueEffect(kind: string, options: EffectOptions & Target = {}): Promise<Effect> {
    return this.write('POST', ['effects'], { ...options, kind });
  }

  effect(id: string): Promise<Effect> {
    return this.read(['effects', id]);
  }

  effects(query: EffectFilter = {}): Promise<Answer<'EffectPage'>> {
    return this.read(['effects'], query);
  }

  approveEffect(id: string, options: Write & Target & { reason?: string } = {}): Promise<Effect> {
    return this.write('POST', ['effects', id, 'approve'], options);
  }

  denyEffect(id: string, options: Write & Target & { reason?: string } = {}): Promise<Effect> {
    return this.write('POST', ['effects', id, 'deny'], options);
  }

  /** Of any number of callers, one gets the effect. The others get `effect_not_claimable`. */
  claimEffect(
    id: string,
    options: Write & Target & { leaseSeconds?: number } = {},
  ): Promise<Effect> {
    return this.write('POST', ['effects', id, 'claim'], options);
  }

  completeEffect(
    id: string,
    options: Write & Target & { result?: unknown; failed?: boolean } = {},
  ): Promise<Effect> {
    return this.write('POST', ['effects', id, 'complete'], options);
  }

  cancelEffect(id: string, options: Write & Target & { reason?: string } = {}): Promise<Effect> {
    return this.write('POST', ['effects', id, 'cancel'], options);
  }

  history(query: Paging & { ref?: string } = {}): Promise<Page<Entry>> {
    return this.read(['history'], query);
  }

  /** A page of a conversation, in one shape for all formats, to show to a person. */
  transcript(query: TranscriptOptions = {}): Promise<Answer<'Transcript'>> {
    return this.read(['transcript'], query);
  }

  entry(id: string): Promise<Entry> {
    return this.read(['entries', id]);
  }

  graph(query: { full?: boolean } = {}): Promise<Graph> {
    return this.read(['graph'], query);
  }

  diff(query: { from?: string; to: string; last?: number }): Promise<Diff> {
    return this.read(['diff'], query);
  }

  log(query: LogFilter & { after?: number } = {}): Promise<Page<LogEvent>> {
    return this.read(['log'], query);
  }

  /** As `log`, with what each event did to its branch. */
  replay(query: LogFilter & { after?: number } = {}): Promise<Page<ReplayStep>> {
    return this.read(['replay'], query);
  }

  /** Who wrote each message of a context, and where. */
  blame(query: { ref?: string } = {}): Promise<Blame> {
    return this.read(['blame'], query);
  }

  /**
   * The log from its start or from `after` a revision, and then each event as it happens, once and in
   * order, across restarts and failovers. It ends when the loop is left or the signal is aborted.
   */
  async *events({ signal, ...query }: FollowOptions = {}): AsyncGenerator<LogEvent, void> {
    const next = (): Call => ({ method: 'GET', path: this.path(['events']), query });
    for await (const data of this.transport.follow(next, signal)) {
      const event = data as LogEvent;
      Object.assign(query, { after: event.revision });
      yield event;
    }
  }

  verify(): Promise<Answer<'Verification'>> {
    return this.read(['verify']);
  }

  async import(file: ImportFile, options: ImportOptions = {}): Promise<Answer<'Imported'>> {
    checkIsFile(file);
    const { idempotencyKey, ...query } = options;
    return this.transport.json({
      method: 'POST',
      path: this.path(['import']),
      query,
      body: file,
      waitMs: IMPORT_TIMEOUT_MS,
      idempotencyKey,
    });
  }

  /** The text of a file. */
  export(query: ExportOptions = {}): Promise<string> {
    return this.transport.text({ method: 'GET', path: this.path(['export']), query });
  }

  /** A file of any size: its media type, and its very bytes as they come. */
  exportFile(
    query: ExportOptions = {},
  ): Promise<{ type: string; bytes: AsyncIterable<Uint8Array> }> {
    return this.transport.file({ method: 'GET', path: this.path(['export']), query });
  }

  private path(rest: readonly string[]): string[] {
    return ['sessions', this.key, ...rest];
  }

  private read<Result extends object>(path: readonly string[], query?: object): Promise<Result> {
    return this.transport.json({ method: 'GET', path: this.path(path), query });
  }

  private write<Result extends object>(
    method: Call['method'],
    path: readonly string[],
    fields: object,
  ): Promise<Result> {
    const { idempotencyKey, ...body } = fields as Write;
    return this.transport.json({ method, path: this.path(path), body, idempotencyKey });
  }
}
