import { Body, Controller, Param } from '@nestjs/common';
import type { Answer } from '#contract';
import type { Caller } from '#domain';
import { WRITE_BRANCH } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { WhoAsks } from '../../platform/http/caller.js';
import { Route, SESSION } from '../../platform/http/route.js';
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
