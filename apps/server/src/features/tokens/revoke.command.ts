import { hash } from 'node:crypto';
import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  isOwnToken,
  isPastGrace,
  looksLikeToken,
  mayRevokeAny,
  TokenVerifier,
  type Access,
  type RevocationTarget,
} from '#access';
import type { Answer, RevokeDto } from '#contract';
import { isoTime, Problem, type Caller } from '#domain';
import { Settings } from '../../platform/settings/settings.js';
import { Stores } from '../../platform/storage/stores.js';
import { revocationView } from './revocations.views.js';

interface Input {
  /** Absent for a command that works on the stores directly without a token. Such a command may revoke anything. */
  readonly access?: Access;
  readonly caller: Caller;
  readonly request: RevokeDto;
}

export class Revoke extends Command<Answer<'Revocation'>> {
  constructor(readonly input: Input) {
    super();
  }
}

const invalid = (detail: string): Problem => new Problem('invalid_request', detail);

function checkMayRevokeAny(access: Access | undefined): void {
  if (!access || mayRevokeAny(access)) return;
  throw new Problem(
    'forbidden',
    'A token may revoke itself and those that were minted from it, by their ids. Revoking another token, or an actor, needs the scope "admin" for all sessions ("*") and all branches.',
  );
}

@CommandHandler(Revoke)
export class RevokeHandler implements ICommandHandler<Revoke> {
  private readonly verifier: TokenVerifier | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly stores: Stores,
  ) {
    this.verifier = settings.tokens && new TokenVerifier(settings.tokens);
  }

  async execute({ input }: Revoke): Promise<Answer<'Revocation'>> {
    if (this.settings.isServer && !this.verifier)
      throw invalid(
        'This server asks for no tokens, so a revocation would keep nobody out. Start it with ANABRANCH_AUTH_SECRET or ANABRANCH_AUTH_JWKS_URL.',
      );
    const target = await this.targetOf(input);
    const { actor: by, request: keyed } = input.caller;
    // An idempotency key is free text from any token, and nothing erases a revocation, so only its digest is stored.
    const request = keyed && { ...keyed, key: hash('sha256', keyed.key) };
    const time = isoTime(Date.now());
    return revocationView(await this.stores.revocations.revoke({ ...target, by, time, request }));
  }

  private async targetOf({ access, request }: Input): Promise<RevocationTarget> {
    const { id, actor, token } = request;
    const [given, ...more] = [id, actor, token].filter((field) => field !== undefined);
    if (given === undefined || more.length > 0)
      throw invalid('Give one of "id", "actor" and "token".');
    if (token !== undefined) return this.targetOfToken(token);
    // Storing it would put a secret into the log, and leave the token working.
    if (looksLikeToken(given)) throw invalid('That is a whole token. Give it as "token".');
    // A minted token never outlasts its minter.
    if (id !== undefined && access && isOwnToken(access, id))
      return { id, expiresAt: isoTime(access.expiresAt) };
    checkMayRevokeAny(access);
    return id === undefined ? { actor: given } : { id };
  }

  /** Whoever has a token may revoke it, since the token could be used to revoke itself. */
  private async targetOfToken(token: string): Promise<RevocationTarget> {
    if (!this.verifier)
      throw invalid(
        'A token can be read only with the settings that verify it, such as ANABRANCH_AUTH_SECRET. Set those, or give its id.',
      );
    const { lineage, expiresAt } = await this.verifier
      .identify(token.trim())
      .catch((error: unknown) => {
        // The status 401 would say that the caller's own token is at fault.
        const isRefused = error instanceof Problem && error.code === 'unauthenticated';
        throw isRefused
          ? invalid(`"token" needs no revoking, as it does not work. ${error.message}`)
          : error;
      });
    if (isPastGrace(expiresAt)) throw invalid('"token" needs no revoking, as it has expired.');
    return { id: lineage.token.id, expiresAt: isoTime(expiresAt) };
  }
}
