import { z } from 'zod';
import { actor, page, stringOrNull, strings, time } from './common.js';

const revocation = z.object({
  id: stringOrNull.describe("The revoked token's id, or null if an actor was revoked."),
  actor: stringOrNull.describe('The actor whose tokens were revoked, or null if one token was.'),
  by: actor,
  time,
});

export const tokenAnswers = {
  MintedToken: z.object({
    token: z.string(),
    id: z.string().describe("The token's `jti`, by which it can be revoked."),
    actor: z.string(),
    scopes: strings,
    session: stringOrNull,
    branch: stringOrNull,
    expiresAt: time,
  }),
  Revocation: revocation,
  RevocationPage: page(revocation),
};
