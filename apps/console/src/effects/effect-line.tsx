import type { ReactNode } from 'react';
import { answerText, type Effect } from '#client';
import { useLive } from '../session/open-session.js';
import { inOneLine, parseExactly } from '../ui/exact-json.js';
import { StatusTag } from './statuses.js';

export function EffectLine({ id }: { id: string }): ReactNode {
  const { data } = useLive(['effect', id], async (session) => {
    const effect = await session.effect(id);
    const { payload } = parseExactly(answerText(effect)) as Effect;
    return { ...effect, payload: payload === null ? '' : inOneLine(payload).slice(0, 500) };
  });
  if (!data) return <p>{id}</p>;
  return (
    <p className="clip" title={data.payload}>
      <bdi className="strong">{data.kind}</bdi> <StatusTag status={data.status} />{' '}
      <bdi className="mono">{data.payload}</bdi>
    </p>
  );
}
