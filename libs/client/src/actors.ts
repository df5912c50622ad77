import type { Answer } from '#contract';

/** Returns an actor's name for display. Any token can mint a token with any name, so the minters are named too. */
export const actorLabel = ({ id, mintedBy }: Answer<'Actor'>): string =>
  mintedBy ? `${id} (via ${mintedBy.join(', ')})` : id;
