import { Module } from '@nestjs/common';
import {
  ForkHandler,
  RestoreHandler,
  SwitchBranchHandler,
  UndoHandler,
  UpdateBranchHandler,
} from './branches.commands.js';
import { BranchesController } from './branches.controller.js';
import { GetBranchHandler, ListBranchesHandler, ListMovesHandler } from './branches.queries.js';
import { PlanRestoreHandler } from './restore-plan.query.js';
import { GetStatusHandler } from './status.query.js';

@Module({
  controllers: [BranchesController],
  providers: [
    ForkHandler,
    RestoreHandler,
    UndoHandler,
    SwitchBranchHandler,
    UpdateBranchHandler,
    GetBranchHandler,
    ListBranchesHandler,
    ListMovesHandler,
    PlanRestoreHandler,
    GetStatusHandler,
  ],
})
export class BranchesModule {}
