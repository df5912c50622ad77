import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { branchNamed, detailsOf, moveAt, revisionOf, walkBack } from '#domain';
import { SessionHandler, SessionQuery } from '../../platform/cqrs/bus.js';
import type { PageQuery } from '../../platform/http/common.dto.js';
import { pageByRevision, pageOf, revisionIn } from '../../platform/http/paging.js';
import { branchView, moveView } from './branches.views.js';

export class GetBranch extends SessionQuery<string, Answer<'Branch'>> {}
export class ListBranches extends SessionQuery<PageQuery, Answer<'BranchPage'>> {}
export class ListMoves extends SessionQuery<
  { name: string; page: PageQuery },
  Answer<'MovePage'>
> {}

@QueryHandler(GetBranch)
export class GetBranchHandler extends SessionHandler implements IQueryHandler<GetBranch> {
  async execute({ reach, input: name }: GetBranch): Promise<Answer<'Branch'>> {
    const session = await this.sessions.within(reach);
    return {
      revision: revisionOf(session),
      ...branchView(branchNamed(session, name), detailsOf(session)),
    };
  }
}

@QueryHandler(ListBranches)
export class ListBranchesHandler extends SessionHandler implements IQueryHandler<ListBranches> {
  async execute({ reach, input }: ListBranches): Promise<Answer<'BranchPage'>> {
    const session = await this.sessions.within(reach);
    const { items, next } = pageByRevision(
      session.branches.values(),
      input,
      ({ created }) => created.revision,
    );
    return { items: items.map((branch) => branchView(branch, detailsOf(session))), next };
  }
}

@QueryHandler(ListMoves)
export class ListMovesHandler extends SessionHandler implements IQueryHandler<ListMoves> {
  async execute({ reach, input: { name, page } }: ListMoves): Promise<Answer<'MovePage'>> {
    const branch = branchNamed(await this.sessions.within(reach), name);
    const start = moveAt(branch, (revisionIn(page) ?? Infinity) - 1);
    const { items, next } = pageOf(
      start ? walkBack(start) : [],
      page.limit,
      ({ stamp }) => stamp.revision,
    );
    return { items: items.map(moveView), next };
  }
}
