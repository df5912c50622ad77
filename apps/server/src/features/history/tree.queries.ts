import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { refIn, type Answer, type DiffQuery, type GraphQuery, type HistoryQuery } from '#contract';
import {
  commonAncestor,
  detailsOf,
  entriesBetween,
  entryWithId,
  graphOf,
  lastBetween,
  reachable,
  required,
  resolveRef,
  revisionOf,
  walkBack,
  type Entry,
  type EntryId,
  type Resolved,
  type Session,
} from '#domain';
import { SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { badCursor, pageOf } from '../../platform/http/paging.js';
import { branchView } from '../branches/branches.views.js';
import { EntryPresenter } from './entry-presenter.js';

export class GetHistory extends SessionQuery<HistoryQuery, Answer<'EntryPage'>> {}
export class GetEntry extends SessionQuery<{ id: EntryId }, Answer<'Entry'>> {}
export class GetGraph extends SessionQuery<GraphQuery, Answer<'Graph'>> {}
export class GetDiff extends SessionQuery<DiffQuery, Answer<'Diff'>> {}

@QueryHandler(GetHistory)
export class GetHistoryHandler implements IQueryHandler<GetHistory> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly presenter: EntryPresenter,
  ) {}

  async execute({ input }: GetHistory): Promise<Answer<'EntryPage'>> {
    const session = await this.loader.load(input);
    if (input.request.cursor !== undefined && !/^e\d+$/.test(input.request.cursor))
      throw badCursor();
    // The cursor is an entry, so the pages stay on one path even if the branch is rewound meanwhile.
    const start = resolveRef(session, input.request.cursor ?? refIn(input.request)).entry;
    const path = walkBack(start, session.entries.get(0));
    const parentId = ({ parent }: Entry): EntryId => required(parent, 'parent').id;
    const { items, next } = pageOf(path, input.request.limit, parentId);
    return { items: await this.presenter.entries(session, items), next };
  }
}

@QueryHandler(GetEntry)
export class GetEntryHandler implements IQueryHandler<GetEntry> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly presenter: EntryPresenter,
  ) {}

  async execute({ input }: GetEntry): Promise<Answer<'Entry'>> {
    const session = await this.loader.load(input);
    const entry = reachable(session, entryWithId(session, input.request.id));
    const [view] = await this.presenter.entries(session, [entry]);
    return required(view, 'entry');
  }
}

@QueryHandler(GetGraph)
export class GetGraphHandler implements IQueryHandler<GetGraph> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly presenter: EntryPresenter,
  ) {}

  async execute({ input }: GetGraph): Promise<Answer<'Graph'>> {
    const session = await this.loader.load(input);
    const branches = [...session.branches.values()].sort(
      (a, b) => a.created.revision - b.created.revision,
    );
    const checkpoints = [...session.checkpoints.values()].sort(
      (a, b) => a.stamp.revision - b.stamp.revision,
    );
    return {
      revision: revisionOf(session),
      branches: branches.map((branch) => branchView(branch, detailsOf(session))),
      checkpoints: checkpoints.map(({ name, entry }) => ({ name, entry })),
      nodes: await this.presenter.nodes(session, graphOf(session, input.request.full)),
    };
  }
}

@QueryHandler(GetDiff)
export class GetDiffHandler implements IQueryHandler<GetDiff> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly presenter: EntryPresenter,
  ) {}

  async execute({ input }: GetDiff): Promise<Answer<'Diff'>> {
    const session = await this.loader.load(input);
    const from = resolveRef(session, input.request.from);
    const to = resolveRef(session, input.request.to);
    const base = commonAncestor(from.entry, to.entry);
    return {
      revision: revisionOf(session),
      base: base.id,
      from: await this.side(session, base, from, input.request.last),
      to: await this.side(session, base, to, input.request.last),
    };
  }

  private async side(
    session: Session,
    base: Entry,
    { ref, entry }: Resolved,
    last = Infinity,
  ): Promise<Answer<'Diff'>['to']> {
    const entries = entriesBetween(base, entry);
    const sum = (count: 'inputTokens' | 'outputTokens'): number =>
      entries.reduce((total, { usage }) => total + (usage?.[count] ?? 0), 0);
    return {
      ref,
      head: entry.id,
      count: entries.length,
      entries: await this.presenter.entries(session, lastBetween(base, entry, last)),
      stateChanges: await this.presenter.stateChanges(session, base, entry),
      usage: { inputTokens: sum('inputTokens'), outputTokens: sum('outputTokens') },
      tokens: entry.path.tokens,
    };
  }
}
