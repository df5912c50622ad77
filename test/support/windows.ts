import { until } from './waiting.js';

export const HITS = 'view_reads_total{view="window",result="hit"}';

export const windowsIn = (redis) => redis.keys('*:window:*');

/** A window is written just after its command is answered. */
export const projected = (redis, { revision }) =>
  until('the window is written', () =>
    windowsIn(redis).some((key) => redis.cli('HGET', key, 'mark').startsWith(`${revision} `)),
  );

export const redisIsUsed = (...servers) =>
  until('Redis is in use', async () =>
    (await Promise.all(servers.map(({ api }) => api.metric('redis_up')))).every(Boolean),
  );
