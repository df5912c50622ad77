import { Body, Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#api';
import type { Caller } from '#domain';
import { BusController } from '../engine/bus.js';
import { WhoAsks } from '../http/caller.js';
import { BranchTargetDto, FencesDto, PageQuery } from '../http/common.dto.js';
import { Route, SESSION } from '../http/route.js';
import { Fork, Restore, SwitchBranch, UpdateBranch } from './branches.commands.js';
import { ForkDto, UpdateBranchDto } from './branches.dto.js';
import { GetBranch, ListBranches, ListMoves } from './branches.queries.js';

@Controller(SESSION)
export class BranchesController extends BusController {
  @Route('POST', 'branches', {
    summary: 'Fork a branch from any ref',
    body: ForkDto,
    answer: 'Branch',
  })
  fork(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: ForkDto,
  ): Promise<Answer<'Branch'>> {
    return this.commands.execute(new Fork(key, caller, body));
  }

  @Route('GET', 'branches', {
    summary: 'List branches, oldest first',
    query: PageQuery,
    answer: 'BranchPage',
  })
  listBranches(
    @Param('key') key: string,
    @Query() query: PageQuery,
  ): Promise<Answer<'BranchPage'>> {
    return this.queries.execute(new ListBranches(key, query));
  }

  @Route('GET', 'branches/:name', { summary: 'One branch', answer: 'Branch' })
  getBranch(@Param('key') key: string, @Param('name') name: string): Promise<Answer<'Branch'>> {
    return this.queries.execute(new GetBranch(key, name));
  }

  @Route('PATCH', 'branches/:name', {
    summary: 'Retitle, archive or unarchive a branch',
    body: UpdateBranchDto,
    answer: 'Branch',
  })
  updateBranch(
    @Param('key') key: string,
    @Param('name') branch: string,
    @WhoAsks() caller: Caller,
    @Body() { title, archived, ifVersion, ifEpoch }: UpdateBranchDto,
  ): Promise<Answer<'Branch'>> {
    return this.commands.execute(
      new UpdateBranch(key, caller, { branch, title, archived, ifVersion, ifEpoch }),
    );
  }

  @Route('GET', 'branches/:name/moves', {
    summary: "Every position that a branch's head has had, newest first",
    query: PageQuery,
    answer: 'MovePage',
  })
  listMoves(
    @Param('key') key: string,
    @Param('name') name: string,
    @Query() page: PageQuery,
  ): Promise<Answer<'MovePage'>> {
    return this.queries.execute(new ListMoves(key, { name, page }));
  }

  @Route('POST', 'restore/:ref', {
    summary: "Move a branch's head to a ref",
    body: BranchTargetDto,
    answer: 'Restored',
  })
  restore(
    @Param('key') key: string,
    @Param('ref') ref: string,
    @WhoAsks() caller: Caller,
    @Body() target: BranchTargetDto,
  ): Promise<Answer<'Restored'>> {
    return this.commands.execute(new Restore(key, caller, { ref, target }));
  }

  @Route('POST', 'switch/:branch', {
    summary: 'Make a branch the active one',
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
