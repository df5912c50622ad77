import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { refIn, type Answer, type LogQuery, type RefQuery } from '#contract';
import {
  authorsBehind,
  confine,
  contextOf,
  lastBetween,
  originalOf,
  pathChangeBy,
  resolveRef,
  type Entry,
  type PathChange,
  type Session,
} from '#domain';
import { EventReader, SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { readAt } from '../common/positions.js';
import { EntryPresenter } from './entry-presenter.js';
import { eventView } from './event-view.js';
import { pageOfLog } from './log.queries.js';

export class GetReplay extends SessionQuery<LogQuery, Answer<'StepPage'>> {}
export class GetBlame extends SessionQuery<RefQuery, Answer<'Blame'>> {}

type Step = Answer<'StepPage'>['items'][number];

const MAX_SHOWN = 20;

@QueryHandler(GetReplay)
export class GetReplayHandler implements IQueryHandler<GetReplay> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly events: EventReader,
    private readonly presenter: EntryPresenter,
  ) {}

  async execute({ input }: GetReplay): Promise<Answer<'StepPage'>> {
    const { session, items, next } = await pageOfLog(this.loader, this.events, input);
    const steps: Step[] = [];
    for (const stored of items) {
      const change = pathChangeBy(session, stored.event);
      steps.push({
        ...eventView(input.key, stored),
        move: change ? await this.move(session, change) : null,
      });
    }
    return { items: steps, next };
  }

  private async move(session: Session, { before, head, base }: PathChange): Promise<Step['move']> {
    const since = async (end: Entry): Promise<NonNullable<Step['move']>['added']> => {
      const entries = lastBetween(base, end, MAX_SHOWN);
      const previewOf = await this.presenter.previews(session, entries);
      return { count: end.depth - base.depth, entries: entries.map(previewOf) };
    };
    return {
      before: before?.id ?? null,
      head: head.id,
      added: await since(head),
      removed: await since(before ?? base),
      stateChanges: await this.presenter.stateChanges(session, before ?? head, head),
      tokensBefore: before?.path.tokens ?? null,
      tokens: head.path.tokens,
    };
  }
}

@QueryHandler(GetBlame)
export class GetBlameHandler implements IQueryHandler<GetBlame> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly presenter: EntryPresenter,
  ) {}

  async execute({ input }: GetBlame): Promise<Answer<'Blame'>> {
    // Load the whole session even for a branch-scoped token, since a path can include jobs of the parent branch.
    const session = await this.loader.load({ key: input.key });
    const resolved = resolveRef(confine(session, input.confinedTo), refIn(input.request));
    const entries = [...new Set(contextOf(resolved.entry).map(({ entry }) => entry))];
    const previewOf = await this.presenter.previews(session, entries);
    const items = entries.map((entry) => {
      const { id, ...preview } = previewOf(entry);
      const { id: original, branch, stamp } = originalOf(entry);
      const job = session.jobs.get(entry.merge?.job ?? entry.compaction?.job ?? '');
      return {
        entry: id,
        ...preview,
        actor: stamp.actor,
        branch,
        time: stamp.time,
        original,
        broughtBy: job
          ? { job: job.id, requestedBy: job.requested.actor, branch: job.branch }
          : null,
        summarizes: authorsBehind(entry),
      };
    });
    return { ...readAt(session, resolved), items };
  }
}
