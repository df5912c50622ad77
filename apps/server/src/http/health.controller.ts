import { Controller } from '@nestjs/common';
import type { Answer } from '#api';
import { Route } from './route.js';

@Controller()
export class HealthController {
  @Route('GET', 'health', { summary: 'Whether the process is alive', answer: 'Health' })
  health(): Answer<'Health'> {
    return { status: 'ok' };
  }
}
