import { Controller } from '@nestjs/common';
import { MergeDto, type Answer } from '#contract';
import { WRITE_BRANCH } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import { Merge } from './merge.command.js';

@Controller(SESSION)
export class MergesController extends BusController {
  @Route('POST', 'merges', {
    summary: 'Merge refs into a branch',
    needs: WRITE_BRANCH,
    body: MergeDto,
    answer: 'Job',
  })
  merge(@Input() input: Merge['input']): Promise<Answer<'Job'>> {
    return this.commands.execute(new Merge(input));
  }
}
