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
      store: z
        .enum(['redis', 'embedded'])
        .describe('Always `embedded`. Earlier releases also answer `redis`.'),
      events: count.describe('The number of events that the catalog has processed.'),
      progress: z.number().describe('Roughly the share of the log that is processed, from 0 to 1.'),
      eventsBehind: count.describe(
        'The number of events that the catalog lacks, up to about 1,000.',
      ),
      lagSeconds: z.number().describe('The age of the oldest event that the catalog lacks.'),
      upToDate: z.boolean(),
    }),
  }),
};
