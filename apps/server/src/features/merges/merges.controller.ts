import { Body, Controller, Param } from '@nestjs/common';
import type { Answer } from '#contract';
import type { Caller } from '#domain';
import { WRITE_BRANCH } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { WhoAsks } from '../../platform/http/caller.js';
import { Route, SESSION } from '../../platform/http/route.js';
import { Merge } from './merges.commands.js';
import { MergeDto } from './merges.dto.js';

@Controller(SESSION)
export class MergesController extends BusController {
  @Route('POST', 'merges', {
    summary: 'Merge refs into a branch',
    needs: WRITE_BRANCH,
    body: MergeDto,
    answer: 'Job',
  })
  merge(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: MergeDto,
  ): Promise<Answer<'Job'>> {
    return this.commands.execute(new Merge(key, caller, body));
  }
}
