import { Controller } from '@nestjs/common';
import { EraseDto, type Answer } from '#contract';
import { BusController } from '../../platform/cqrs/bus.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import { Erase } from './erase.command.js';

@Controller(SESSION)
export class ErasuresController extends BusController {
  @Route('POST', 'erasures', {
    summary: 'Erase a text, or whole messages, everywhere in a session',
    needs: { scopes: ['admin'] },
    body: EraseDto,
    answer: 'Job',
  })
  erase(@Input() input: Erase['input']): Promise<Answer<'Job'>> {
    return this.commands.execute(new Erase(input));
  }
}
