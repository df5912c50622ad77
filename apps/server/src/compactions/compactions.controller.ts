import { Body, Controller, Param } from '@nestjs/common';
import type { Answer } from '#api';
import type { Caller } from '#domain';
import { WRITE_BRANCH } from '../access/authorization.js';
import { BusController } from '../engine/bus.js';
import { WhoAsks } from '../http/caller.js';
import { Route, SESSION } from '../http/route.js';
import { Compact } from './compactions.commands.js';
import { CompactionDto } from './compactions.dto.js';

@Controller(SESSION)
export class CompactionsController extends BusController {
  @Route('POST', 'compactions', {
    summary: "Put a summary in place of the older part of a branch's context",
    needs: WRITE_BRANCH,
    body: CompactionDto,
    answer: 'Job',
  })
  compact(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: CompactionDto,
  ): Promise<Answer<'Job'>> {
    return this.commands.execute(new Compact(key, caller, body));
  }
}
