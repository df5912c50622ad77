import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { ExportQuery } from '#contract';
import { BundleExporter } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { refuseForBundle } from '../common/bundle-options.js';
import type { ExportedFile } from './export.query.js';

export class ExportBundle extends SessionQuery<ExportQuery, ExportedFile> {}

@QueryHandler(ExportBundle)
export class ExportBundleHandler implements IQueryHandler<ExportBundle> {
  constructor(private readonly exporter: BundleExporter) {}

  async execute({ input }: ExportBundle): Promise<ExportedFile> {
    const { ref, branch, as, full } = input.request;
    refuseForBundle({ ref, branch, as, full: full || undefined });
    return { type: 'application/x-ndjson', pieces: await this.exporter.export(input.key) };
  }
}
