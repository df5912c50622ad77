import { Controller, Header } from '@nestjs/common';
import { SCOPES } from '#access';
import { MintTokenDto, PageQuery, RevokeDto, type Answer } from '#contract';
import type { Needs } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Input, Route } from '../../platform/http/route.js';
import { MintToken } from './mint-token.command.js';
import { ListRevocations } from './revocations.query.js';
import { Revoke } from './revoke.command.js';

/** The handlers compare what is asked for with the caller's own access. */
const ANY_TOKEN: Needs = { scopes: SCOPES, filtersSessions: true, isBranchAware: true };

@Controller('v1')
export class TokensController extends BusController {
  @Route('POST', 'tokens', {
    summary: "Mint a token with no more access than the caller's own",
    needs: ANY_TOKEN,
    body: MintTokenDto,
    answer: 'MintedToken',
  })
  @Header('cache-control', 'no-store')
  mintToken(@Input() input: MintToken['input']): Promise<Answer<'MintedToken'>> {
    return this.commands.execute(new MintToken(input));
  }

  @Route('POST', 'revocations', {
    summary: "Revoke a token, or all of an actor's, and those that were minted from them",
    needs: ANY_TOKEN,
    body: RevokeDto,
    answer: 'Revocation',
  })
  revoke(@Input() input: Revoke['input']): Promise<Answer<'Revocation'>> {
    return this.commands.execute(new Revoke(input));
  }

  @Route('GET', 'revocations', {
    summary: 'List who revoked what, oldest first',
    needs: { scopes: ['admin'] },
    query: PageQuery,
    answer: 'RevocationPage',
  })
  listRevocations(@Input() input: ListRevocations['input']): Promise<Answer<'RevocationPage'>> {
    return this.queries.execute(new ListRevocations(input));
  }
}
