import { Injectable } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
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
  type Resolved,
  type Session,
} from '#domain';
import { SessionRepository } from '#session-store';
import { branchView } from '../branches/branches.views.js';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { refIn } from '../../platform/http/common.dto.js';
import { badCursor, pageOf } from '../../platform/http/paging.js';
import { EntryPresenter } from './entry-presenter.js';
import type { DiffQuery, GraphQuery, HistoryQuery } from './history.dto.js';

export class GetHistory extends SessionQuery<HistoryQuery, Answer<'EntryPage'>> {}
export class GetEntry extends SessionQuery<string, Answer<'Entry'>> {}
export class GetGraph extends SessionQuery<GraphQuery, Answer<'Graph'>> {}
export class GetDiff extends SessionQuery<DiffQuery, Answer<'Diff'>> {}

@Injectable()
export abstract class TreeHandler {
  constructor(
    protected readonly sessions: SessionRepository,
    protected readonly presenter: EntryPresenter,
  ) {}
}

@QueryHandler(GetHistory)
export class GetHistoryHandler extends TreeHandler implements IQueryHandler<GetHistory> {
  async execute({ reach, input }: GetHistory): Promise<Answer<'EntryPage'>> {
    const session = await this.sessions.within(reach);
    if (input.cursor !== undefined && !/^e\d+$/.test(input.cursor)) throw badCursor();
    // The cursor is an entry, so the pages stay on one path even if the branch is rewound meanwhile.
    const start = resolveRef(session, input.cursor ?? refIn(input)).entry;
    const path = walkBack(start, session.entries.first());
    const { items, next } = pageOf(
      path,
      input.limit,
      ({ parent }) => required(parent, 'parent').id,
    );
    return { items: await this.presenter.entries(session, items), next };
  }
}

@QueryHandler(GetEntry)
export class GetEntryHandler extends TreeHandler implements IQueryHandler<GetEntry> {
  async execute({ reach, input: id }: GetEntry): Promise<Answer<'Entry'>> {
    const session = await this.sessions.within(reach);
    const [entry] = await this.presenter.entries(session, [
      reachable(session, entryWithId(session, id)),
    ]);
    return required(entry, 'entry');
  }
}

@QueryHandler(GetGraph)
export class GetGraphHandler extends TreeHandler implements IQueryHandler<GetGraph> {
  async execute({ reach, input }: GetGraph): Promise<Answer<'Graph'>> {
    const session = await this.sessions.within(reach);
    const branches = session.branches.valueSeq().sortBy(({ created }) => created.revision);
    const checkpoints = session.checkpoints.valueSeq().sortBy(({ stamp }) => stamp.revision);
    return {
      revision: revisionOf(session),
      branches: branches.toArray().map((branch) => branchView(branch, detailsOf(session))),
      checkpoints: checkpoints.toArray().map(({ name, entry }) => ({ name, entry })),
      nodes: await this.presenter.nodes(session, graphOf(session, input.full)),
    };
  }
}

@QueryHandler(GetDiff)
export class GetDiffHandler extends TreeHandler implements IQueryHandler<GetDiff> {
  async execute({ reach, input }: GetDiff): Promise<Answer<'Diff'>> {
    const session = await this.sessions.within(reach);
    const [from, to] = [resolveRef(session, input.from), resolveRef(session, input.to)];
    const base = commonAncestor(from.entry, to.entry);
    return {
      revision: revisionOf(session),
      base: base.id,
      from: await this.side(session, base, from, input.last),
      to: await this.side(session, base, to, input.last),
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
