import { Controller, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { BUNDLE, ImportQuery, type Answer } from '#contract';
import type { ReadableFile } from '#formats';
import { isBundle } from '#session-store';
import { checkNotRevoked } from '../../platform/access/authentication.js';
import { checkHasScope, checkWholeSession } from '../../platform/access/authorization.js';
import { BusController, type CommandInput } from '../../platform/cqrs/bus.js';
import { callerOf, hashBeforeBody } from '../../platform/http/caller.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import { Upload } from '../../platform/http/upload.js';
import { ImportBundle } from './import-bundle.command.js';
import { ImportTranscript } from './import-transcript.command.js';

async function isBundleFile(file: ReadableFile, { format }: ImportQuery): Promise<boolean> {
  if (format !== undefined) return format === BUNDLE;
  for await (const start of file.chunks()) return isBundle(start);
  return false;
}

@Controller(SESSION)
export class ImportsController extends BusController {
  @Route('POST', 'import', {
    summary: "Import a tool's log, a list of messages, a request body or a bundle",
    needs: { scopes: ['write', 'admin'], isBranchAware: true },
    query: ImportQuery,
    body: 'file',
    answer: 'Imported',
  })
  async importTranscript(
    @Input() input: Omit<CommandInput<ImportQuery>, 'caller'>,
    @Req() http: FastifyRequest,
  ): Promise<Answer<'Imported'>> {
    const hash = hashBeforeBody(http);
    const file = await Upload.receive(http, hash);
    try {
      await checkNotRevoked(http);
      // The caller can be built only now, because the digest of its request includes the file.
      const caller = callerOf(http, () => hash);
      const isBundle = await isBundleFile(file, input.request);
      checkHasScope(input, isBundle ? 'admin' : 'write');
      if (isBundle) checkWholeSession(caller.confinedTo);
      const Import = isBundle ? ImportBundle : ImportTranscript;
      return await this.commands.execute(
        new Import({ ...input, caller, request: { ...input.request, file } }),
      );
    } finally {
      await file.close();
    }
  }
}
