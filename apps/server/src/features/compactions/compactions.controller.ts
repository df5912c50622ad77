import { Controller } from '@nestjs/common';
import { CompactionDto, type Answer } from '#contract';
import { WRITE_BRANCH } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import { Compact } from './compact.command.js';

@Controller(SESSION)
export class CompactionsController extends BusController {
  @Route('POST', 'compactions', {
    summary: "Put a summary in place of the older part of a branch's context",
    needs: WRITE_BRANCH,
    body: CompactionDto,
    answer: 'Job',
  })
  compact(@Input() input: Compact['input']): Promise<Answer<'Job'>> {
    return this.commands.execute(new Compact(input));
  }
}
