import { Module } from '@nestjs/common';
import { AuditController } from './audit.controller.js';
import { GetAuditHandler } from './audit.query.js';

@Module({ controllers: [AuditController], providers: [GetAuditHandler] })
export class AuditModule {}
