import { Body, Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#contract';
import type { Caller } from '#domain';
import type { SessionReach } from '#session-store';
import { READ_BRANCH, WRITE, WRITE_BRANCH } from '../../platform/access/authorization.js';
import { Reached } from '../../platform/access/reach.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { WhoAsks } from '../../platform/http/caller.js';
import { FencesDto, PageQuery } from '../../platform/http/common.dto.js';
import { Route, SESSION } from '../../platform/http/route.js';
import { Fork, Restore, SwitchBranch, Undo, UpdateBranch } from './branches.commands.js';
import {
  ArrivalDto,
  ForkDto,
  RestorePlanQuery,
  StatusQuery,
  UpdateBranchDto,
} from './branches.dto.js';
import { GetBranch, ListBranches, ListMoves } from './branches.queries.js';
import { PlanRestore } from './restore-plan.query.js';
import { GetStatus } from './status.query.js';

@Controller(SESSION)
export class BranchesController extends BusController {
  @Route('POST', 'branches', {
    summary: 'Fork a branch from any ref',
    needs: WRITE,
    body: ForkDto,
    answer: 'Forked',
  })
  fork(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: ForkDto,
  ): Promise<Answer<'Forked'>> {
    return this.commands.execute(new Fork(key, caller, body));
  }

  @Route('GET', 'branches', {
    summary: 'List branches, oldest first',
    needs: READ_BRANCH,
    query: PageQuery,
    answer: 'BranchPage',
  })
  listBranches(
    @Reached() reach: SessionReach,
    @Query() query: PageQuery,
  ): Promise<Answer<'BranchPage'>> {
    return this.queries.execute(new ListBranches(reach, query));
  }

  @Route('GET', 'branches/:name', { summary: 'One branch', needs: READ_BRANCH, answer: 'Branch' })
  getBranch(
    @Reached() reach: SessionReach,
    @Param('name') name: string,
  ): Promise<Answer<'Branch'>> {
    return this.queries.execute(new GetBranch(reach, name));
  }

  @Route('PATCH', 'branches/:name', {
    summary: 'Retitle, archive or unarchive a branch',
    needs: WRITE,
    body: UpdateBranchDto,
    answer: 'BranchUpdated',
  })
  updateBranch(
    @Param('key') key: string,
    @Param('name') branch: string,
    @WhoAsks() caller: Caller,
    @Body() { title, archived, ifVersion, ifEpoch }: UpdateBranchDto,
  ): Promise<Answer<'BranchUpdated'>> {
    return this.commands.execute(
      new UpdateBranch(key, caller, { branch, title, archived, ifVersion, ifEpoch }),
    );
  }

  @Route('GET', 'branches/:name/moves', {
    summary: "Every position that a branch's head has had, newest first",
    needs: READ_BRANCH,
    query: PageQuery,
    answer: 'MovePage',
  })
  listMoves(
    @Reached() reach: SessionReach,
    @Param('name') name: string,
    @Query() page: PageQuery,
  ): Promise<Answer<'MovePage'>> {
    return this.queries.execute(new ListMoves(reach, { name, page }));
  }

  @Route('GET', 'status', {
    summary: 'Where a branch stands, and what is unfinished on it',
    needs: READ_BRANCH,
    query: StatusQuery,
    answer: 'Status',
  })
  getStatus(
    @Reached() reach: SessionReach,
    @Query() { branch }: StatusQuery,
  ): Promise<Answer<'Status'>> {
    return this.queries.execute(new GetStatus(reach, branch));
  }

  @Route('GET', 'restore/:ref', {
    summary: 'What a restore to a ref would cancel, and what it could not undo',
    needs: READ_BRANCH,
    query: RestorePlanQuery,
    answer: 'RestorePlan',
  })
  planRestore(
    @Reached() reach: SessionReach,
    @Param('ref') ref: string,
    @Query() { branch }: RestorePlanQuery,
  ): Promise<Answer<'RestorePlan'>> {
    return this.queries.execute(new PlanRestore(reach, { ref, branch }));
  }

  @Route('POST', 'restore/:ref', {
    summary: "Move a branch's head to a ref",
    needs: WRITE_BRANCH,
    body: ArrivalDto,
    answer: 'Restored',
  })
  restore(
    @Param('key') key: string,
    @Param('ref') ref: string,
    @WhoAsks() caller: Caller,
    @Body() { branch, ifVersion, ifEpoch, grants }: ArrivalDto,
  ): Promise<Answer<'Restored'>> {
    return this.commands.execute(
      new Restore(key, caller, { ref, branch, ifVersion, ifEpoch, grants }),
    );
  }

  @Route('POST', 'undo', {
    summary: "Take back a branch's last move. Another undo goes further back",
    needs: WRITE_BRANCH,
    body: ArrivalDto,
    answer: 'Undone',
  })
  undo(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: ArrivalDto,
  ): Promise<Answer<'Undone'>> {
    return this.commands.execute(new Undo(key, caller, body));
  }

  @Route('POST', 'switch/:branch', {
    summary: 'Make a branch the active one. `-` is the one that was active before',
    needs: WRITE,
    body: FencesDto,
    answer: 'Branch',
  })
  switchBranch(
    @Param('key') key: string,
    @Param('branch') branch: string,
    @WhoAsks() caller: Caller,
    @Body() { ifVersion, ifEpoch }: FencesDto,
  ): Promise<Answer<'Branch'>> {
    return this.commands.execute(new SwitchBranch(key, caller, { branch, ifVersion, ifEpoch }));
  }
}
