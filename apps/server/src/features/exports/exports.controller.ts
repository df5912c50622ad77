import { Controller } from '@nestjs/common';
import { BUNDLE, ExportQuery } from '#contract';
import { checkWholeSession, READ_BRANCH } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import { Delivery, OwnDelivery, StreamedBody } from '../../platform/http/streaming.js';
import { ExportBundle } from './export-bundle.query.js';
import { ExportTranscript } from './export.query.js';

@Controller(SESSION)
export class ExportsController extends BusController {
  @Route('GET', 'export', {
    summary: 'A path as a file, or the whole session as a bundle',
    needs: READ_BRANCH,
    query: ExportQuery,
    answer: 'file',
  })
  async exportTranscript(
    @Input() input: ExportTranscript['input'],
    @OwnDelivery() delivery: Delivery,
  ): Promise<StreamedBody> {
    const isBundle = input.request.format === BUNDLE;
    if (isBundle) checkWholeSession(input.confinedTo);
    const query = isBundle ? new ExportBundle(input) : new ExportTranscript(input, delivery);
    const { type, pieces } = await this.queries.execute(query);
    return new StreamedBody(pieces, type);
  }
}
