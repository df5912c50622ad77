import { Module } from '@nestjs/common';
import {
  ForkHandler,
  RestoreHandler,
  SwitchBranchHandler,
  UpdateBranchHandler,
} from './branches.commands.js';
import { BranchesController } from './branches.controller.js';
import { GetBranchHandler, ListBranchesHandler, ListMovesHandler } from './branches.queries.js';
import { PlanRestoreHandler } from './restore-plan.query.js';

@Module({
  controllers: [BranchesController],
  providers: [
    ForkHandler,
    RestoreHandler,
    SwitchBranchHandler,
    UpdateBranchHandler,
    GetBranchHandler,
    ListBranchesHandler,
    ListMovesHandler,
    PlanRestoreHandler,
  ],
})
export class BranchesModule {}
