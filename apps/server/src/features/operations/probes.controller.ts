import { Controller, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Answer } from '#contract';
import { MONITOR, NO_TOKEN } from '../../platform/access/authorization.js';
import { Route } from '../../platform/http/route.js';
import { Metrics } from '../../platform/operations/metrics.js';
import { Readiness } from './readiness.js';

@Controller()
export class ProbesController {
  constructor(
    private readonly readiness: Readiness,
    private readonly metrics: Metrics,
  ) {}

  @Route('GET', 'health', {
    summary: 'Whether the process is alive',
    needs: NO_TOKEN,
    answer: 'Health',
  })
  health(): Answer<'Health'> {
    return { status: 'ok' };
  }

  @Route('GET', 'ready', {
    summary: 'Whether to send it requests. If not, the same with 503',
    needs: NO_TOKEN,
    answer: 'Readiness',
  })
  async ready(@Res({ passthrough: true }) reply: FastifyReply): Promise<object> {
    const { isReady, result } = await this.readiness.check();
    void reply.status(isReady ? 200 : 503);
    return result;
  }

  @Route('GET', 'metrics', { summary: 'Metrics, for Prometheus', needs: MONITOR, answer: 'file' })
  async getMetrics(@Res() reply: FastifyReply): Promise<void> {
    const { registry } = this.metrics;
    await reply.type(registry.contentType).send(Buffer.from(await registry.metrics()));
  }
}
