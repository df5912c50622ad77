import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { narrowedToken, signToken, type Access } from '#access';
import type { Answer, MintTokenDto } from '#contract';
import { Problem } from '#domain';
import { Settings } from '../../platform/settings/settings.js';

export class MintToken extends Command<Answer<'MintedToken'>> {
  constructor(readonly input: { readonly access?: Access; readonly request: MintTokenDto }) {
    super();
  }
}

@CommandHandler(MintToken)
export class MintTokenHandler implements ICommandHandler<MintToken> {
  constructor(private readonly settings: Settings) {}

  async execute({ input: { access, request } }: MintToken): Promise<Answer<'MintedToken'>> {
    const { tokens } = this.settings;
    if (!tokens?.secret)
      throw new Problem(
        'invalid_request',
        'This server cannot mint tokens, because it has no secret to sign them with. Start it with ANABRANCH_AUTH_SECRET.',
      );
    if (!access)
      throw new Problem('unauthenticated', 'A token is minted from another one. Send yours.');
    const claims = narrowedToken(access, request, Date.now());
    const { actor, scopes, session = null, branch = null, expiresAt } = claims;
    const signed = await signToken(claims, { ...tokens, secret: tokens.secret });
    return { ...signed, actor, scopes, session, branch, expiresAt: expiresAt.toISOString() };
  }
}
