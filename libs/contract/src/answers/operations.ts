import { z } from 'zod';
import { count } from './common.js';

const indicators = z.record(
  z.string(),
  z.looseObject({ status: z.enum(['up', 'degraded', 'down']) }),
);

export const operationAnswers = {
  Health: z.object({ status: z.literal('ok') }),
  Readiness: z.object({
    status: z.enum(['ok', 'degraded', 'error', 'shutting_down']),
    info: indicators,
    error: indicators,
    details: indicators,
  }),
  Projections: z.object({
    redis: z.enum(['up', 'down', 'not configured']),
    catalog: z.object({
      store: z.enum(['redis', 'embedded']),
      events: count.describe('How many it has taken in.'),
      progress: z.number().describe('Roughly how much of the log that is, from 0 to 1.'),
      eventsBehind: count.describe('Counted only as far as about 1,000.'),
      lagSeconds: z.number().describe('The age of the oldest event that it lacks.'),
      upToDate: z.boolean(),
    }),
  }),
};
