import { Module } from '@nestjs/common';
import { MintTokenHandler } from './mint-token.command.js';
import { ListRevocationsHandler } from './revocations.query.js';
import { RevokeHandler } from './revoke.command.js';
import { TokensController } from './tokens.controller.js';

@Module({
  controllers: [TokensController],
  providers: [MintTokenHandler, RevokeHandler, ListRevocationsHandler],
})
export class TokensModule {}
