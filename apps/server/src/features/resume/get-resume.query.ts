import { QueryBus, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { includes, narrowed } from '#access';
import type { Answer, ResumeQuery } from '#contract';
import {
  activeAt,
  branchNamed,
  detailsOf,
  durationMs,
  estimateOfContext,
  hasSameMessages,
  positionOf,
  Problem,
  revisionOf,
  unmergedBranches,
  type Branch,
  type Checkpoint,
  type Entry,
  type Session,
} from '#domain';
import { estimateText } from '#formats';
import type { Streamed } from '#json';
import { Catalog, recentSessions, type SessionSummary } from '#projections';
import { BodyReader, SessionLoader, type SessionReach } from '#session-store';
import { ListQuery } from '../../platform/cqrs/bus.js';
import { GetContext } from '../messages/get-context.query.js';
import { Briefings } from './briefings.js';
import { ExtractiveSummaries } from './extractive-summaries.js';

export class GetResume extends ListQuery<ResumeQuery, Streamed<Answer<'Resume'>>> {}

const MAX_UNMERGED = 10;

type Listed = Answer<'Resume'>['items'][number];
type Item = Streamed<Listed> & Pick<Listed, 'unmerged'>;
type Content = Pick<Item, 'kind' | 'tokens'> & Partial<Item>;

/** Returns the larger of the provider's token count and our estimate, so that the context fits a budget by either measure. */
const sizeOfContext = (head: Entry): number => Math.max(head.path.tokens, estimateOfContext(head));

function newestWithNotes({ checkpoints }: Session): Checkpoint | undefined {
  let newest: Checkpoint | undefined;
  for (const checkpoint of checkpoints.values())
    if (checkpoint.notes && checkpoint.stamp.revision > (newest?.stamp.revision ?? -1))
      newest = checkpoint;
  return newest;
}

@QueryHandler(GetResume)
export class GetResumeHandler implements IQueryHandler<GetResume> {
  constructor(
    private readonly catalog: Catalog,
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
    private readonly extractive: ExtractiveSummaries,
    private readonly briefings: Briefings,
    private readonly queries: QueryBus,
  ) {}

  async execute({
    input: { sessions, confinedTo, request },
  }: GetResume): Promise<Streamed<Answer<'Resume'>>> {
    let keys = narrowed(sessions, request.prefix);
    if (keys && request.session !== undefined)
      keys = includes(keys, request.session)
        ? { start: request.session, isExact: true }
        : undefined;
    const recent = await this.catalog.query((view) => recentSessions(view, keys, request.limit));
    const items: Item[] = [];
    const omitted: string[] = [];
    let left = request.maxTokens;
    for (const summary of recent) {
      const isRecent =
        Math.max(0, Date.now() - Date.parse(activeAt(summary.activity))) <
        durationMs(request.fullWithin);
      await this.unlessDeleted({ key: summary.key, confinedTo }, async (session) => {
        const item = await this.itemWithin(left, session, summary, isRecent);
        if (item) items.push(item);
        else omitted.push(summary.key);
        left -= item?.tokens ?? 0;
      });
    }
    // Summaries of unmerged branches get only the tokens that are left, so that they never push a session out of the answer.
    for (const [at, item] of items.entries()) {
      if (item.unmerged.length === 0) continue;
      await this.unlessDeleted({ key: item.session, confinedTo }, async (session) => {
        const extended = await this.withUnmergedWork(item, session, left);
        items[at] = extended;
        left -= extended.tokens - item.tokens;
      });
    }
    return { items, tokens: request.maxTokens - left, omitted };
  }

  private async unlessDeleted(
    reach: SessionReach,
    read: (session: Session) => Promise<void>,
  ): Promise<void> {
    try {
      const session = await this.loader.load(reach);
      if (!session.branches.isEmpty()) await read(session);
    } catch (error) {
      const wasDeleted = error instanceof Problem && error.code === 'session_not_found';
      if (!wasDeleted) throw error;
    }
  }

  private async withUnmergedWork(item: Item, session: Session, room: number): Promise<Item> {
    const branch = session.branches.get(item.branch);
    const gap = item.digest ? '\n\n' : '';
    const unmergedWork =
      branch && (await this.extractive.ofUnmerged(session, branch, room - estimateText(gap)));
    if (!unmergedWork) return item;
    return {
      ...item,
      unmergedWork,
      digest: item.digest === undefined ? undefined : item.digest + gap + unmergedWork,
      tokens: item.tokens + estimateText(gap + unmergedWork),
    };
  }

  private async itemWithin(
    room: number,
    session: Session,
    { key, details, activity }: SessionSummary,
    isRecent: boolean,
  ): Promise<Item | undefined> {
    const branch = branchNamed(session);
    const whole = isRecent ? sizeOfContext(branch.move.head) : Infinity;
    const content =
      whole <= room ? await this.whole(key, branch, whole) : await this.digest(session, branch);
    if (content.tokens > room) return undefined;

    const checkpoint = newestWithNotes(session);
    // The checkpoint's briefing omits the summary of unmerged branches, because the session's item in the answer has it.
    const briefing = checkpoint && (await this.briefings.of(session, checkpoint, null));
    const withBriefing = content.tokens + (briefing ? estimateText(briefing.text) : 0);
    return {
      session: key,
      title: details.title ?? null,
      revision: revisionOf(session),
      ...positionOf(branch),
      activeAt: activeAt(activity),
      closed: activity.closed,
      dataRules: detailsOf(session).dataRules ?? [],
      unmerged: unmergedBranches(session, branch)
        .slice(0, MAX_UNMERGED)
        .map(({ name, move }) => ({ branch: name, head: move.head.id, movedAt: move.stamp.time })),
      unmergedWork: null,
      ...content,
      ...(briefing && withBriefing <= room
        ? { briefing, tokens: withBriefing }
        : { briefing: null }),
    };
  }

  private async whole(key: string, { move }: Branch, tokens: number): Promise<Content> {
    const context = await this.queries.execute(
      new GetContext({ key, request: { ref: move.head.id } }),
    );
    const { state, messages, entries, formats, openToolCalls } = context;
    return { kind: 'whole', tokens, state, messages, entries, formats, openToolCalls };
  }

  /** Returns a short summary of the branch: the stored one if it is current, or one extracted from it and the later messages. */
  private async digest(session: Session, { name, move: { head } }: Branch): Promise<Content> {
    const job = session.jobs.get(session.digests.written ?? '');
    const stored = job && hasSameMessages(job.target, head) ? job.summary : undefined;
    const { summarizer, text } = stored
      ? { summarizer: stored.summarizer, text: await this.bodies.string(session, stored.text) }
      : await this.extractive.of(session, 'digest', name, head);
    return { kind: 'digest', tokens: estimateText(text), digest: text, summarizer };
  }
}
