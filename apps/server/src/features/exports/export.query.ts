import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { MARKDOWN, refIn, type ExportQuery } from '#contract';
import {
  compactedMessages,
  compactedThrough,
  contextOf,
  conversationBetween,
  isShown,
  messagesAt,
  Problem,
  resolveRef,
  storedMessages,
  type PlacedMessage,
} from '#domain';
import {
  findCodec,
  isLog,
  isProvider,
  messageMarkdown,
  onOneLine,
  pagesOf,
  PROVIDERS,
  Repairs,
  requestOpening,
  transcriptHeading,
  type Pieces,
  type Provider,
} from '#formats';
import { arrayOf, withMembers } from '#json';
import { BodyReader, SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { ProviderContexts } from '../messages/provider-contexts.js';
import { StoredFiles } from './stored-files.js';

export interface ExportedFile {
  readonly type: string;
  readonly pieces: Pieces | readonly string[];
}

const DOCUMENT = 'application/json; charset=utf-8';
const LINES = 'application/x-ndjson';

export class ExportTranscript extends SessionQuery<ExportQuery, ExportedFile> {}

@QueryHandler(ExportTranscript)
export class ExportTranscriptHandler implements IQueryHandler<ExportTranscript> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
    private readonly providers: ProviderContexts,
  ) {}

  async execute({ input }: ExportTranscript): Promise<ExportedFile> {
    const { format, as, full } = input.request;
    const session = await this.loader.load(input);
    const { ref, entry: head } = resolveRef(session, refIn(input.request));
    const files = new StoredFiles(this.bodies, session, head);
    if (format === MARKDOWN)
      return { type: 'text/markdown; charset=utf-8', pieces: markdown(files, ref, full) };

    const all = storedMessages(head, {});
    const [first] = all;
    const firstLine = all.find(({ message }) => isLog(message.format))?.message;
    const { log } = findCodec(format ?? firstLine?.format) ?? {};
    if (log?.export && (as ?? 'lines') === 'lines')
      return { type: LINES, pieces: await log.export(files, full) };

    // A list of messages cannot mark a compaction, so after one the export has the summary and what follows it.
    const isAll = full || head.path.compacted?.compaction?.job === undefined;
    const stored = isAll
      ? all
      : [...compactedMessages(head), ...storedMessages(head, { after: compactedThrough(head) })];
    const other = stored.find(({ message }) => message.format !== (format ?? message.format));
    if (other && format !== undefined && isProvider(format) && !full)
      return this.converted(files, format, as);
    if (other) {
      throw new Problem(
        'invalid_request',
        `${other.entry.id} is ${other.message.format}. A context converts to ${PROVIDERS.join(' or ')}, without "full". Leave out "format" to get the messages as they are.`,
      );
    }

    const usual = first?.message.layout
      ? 'lines'
      : head.path.state?.imported
        ? 'request'
        : 'messages';
    const shape = as ?? usual;
    if (shape === 'lines') return { type: LINES, pieces: files.lines(stored) };
    const state = shape === 'request' && (await files.state());
    const opening = state ? requestOpening(state, first?.message.format) : '[';
    return { type: DOCUMENT, pieces: files.document(opening, stored) };
  }

  /** Exports the context in a provider's format. The model and settings are left out, being another provider's. */
  private async converted(
    files: StoredFiles,
    provider: Provider,
    shape: ExportQuery['as'],
  ): Promise<ExportedFile> {
    const { head } = files;
    const messages = contextOf(head);
    const bodies = await files.bodies(messages);
    const context = { session: files.session, head, messages, bodies, isWhole: true };
    const rendered = await this.providers.render(provider, context, new Repairs());
    const texts = rendered.messages.map(({ text }) => text);
    if (shape === 'lines')
      return { type: LINES, pieces: texts.map((text) => `${onOneLine(text)}\n`) };
    if (shape === 'messages') return { type: DOCUMENT, pieces: [arrayOf(texts)] };
    const { system, tools } = rendered;
    return {
      type: DOCUMENT,
      pieces: [withMembers('{}', { system, tools, messages: arrayOf(texts) })],
    };
  }
}

async function* markdown(files: StoredFiles, ref: string, full: boolean): Pieces {
  const { head } = files;
  yield transcriptHeading(files.session.key, ref, head.id);
  const whole = (): PlacedMessage[] =>
    conversationBetween(undefined, head).flatMap((entry) =>
      (entry.compaction?.messages ?? messagesAt(head, entry))
        .filter(isShown)
        .map((message) => ({ entry, message })),
    );
  for (const page of pagesOf(full ? whole() : contextOf(head))) {
    const sources = await files.sources(page);
    const originAt = (at: number): string | undefined =>
      page[at]?.entry.merge ? 'merge' : page[at]?.entry.compaction && 'compaction';
    yield sources.map(({ entry, view }, at) => messageMarkdown(entry, view, originAt(at))).join('');
  }
}
