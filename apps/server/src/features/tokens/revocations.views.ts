import type { Revocation } from '#access';
import type { Answer } from '#contract';

export const revocationView = ({ id, actor, by, time }: Revocation): Answer<'Revocation'> => ({
  id: id ?? null,
  actor: actor ?? null,
  by,
  time,
});
