// Exports a branch as a rollout (Codex's transcript file) that Codex can resume.

import { mapSlices, slicesOf, type PlacedMessage, type Slices } from '#domain';
import { membersOf } from '#json';
import { lineOf } from '../core/lines.js';
import { LogExport, type ExportPlan, type Segment } from '../core/log-export.js';
import type { Pieces } from '../core/log.js';
import { isHeader } from './files.js';
import { numbering, ordinalOf, payloadOf, withBase } from './lines.js';
import { Setup } from './setup.js';

function withoutFirst(lines: Slices<PlacedMessage>): Slices<PlacedMessage> {
  let count = 0;
  return mapSlices(lines, (slice) => slice.filter(() => count++ > 0));
}

export class CodexExport extends LogExport {
  protected planFromStart(): Promise<ExportPlan> {
    return this.planWithHeader(isHeader);
  }

  protected override asImported(): Pieces {
    return this.writeAfter(() => this.ownLines(), []);
  }

  protected write({ unchanged, base, rest }: ExportPlan): Pieces {
    return base
      ? this.writeAfter(() => slicesOf(unchanged), rest)
      : this.writeFromStart(unchanged[0], rest);
  }

  private async *writeAfter(own: () => Slices<PlacedMessage>, rest: readonly Segment[]): Pieces {
    let firstLine: PlacedMessage | undefined;
    let lastLine: PlacedMessage | undefined;
    for await (const page of this.path.pages(own()))
      [firstLine, lastLine] = [firstLine ?? page[0], page.at(-1) ?? lastLine];
    const [first, last] = [await this.textOf(firstLine), await this.textOf(lastLine)];
    const [firstOrdinal, lastOrdinal] = [ordinalOf(first), ordinalOf(last)];
    const laterHeader =
      firstOrdinal === undefined
        ? undefined
        : (await Setup.of(this.path, withoutFirst(own()))).laterHeader;
    // Codex numbers its lines (`ordinal`), but another program may have appended lines without numbers.
    const lacksOrdinals = firstOrdinal !== undefined && lastOrdinal === undefined;
    if (first === undefined || (laterHeader === undefined && !lacksOrdinals)) {
      yield* this.path.lines(own(), rest.length === 0);
      yield* this.linked(rest, numbering(lastOrdinal === undefined ? undefined : lastOrdinal + 1));
      return;
    }

    // Codex ignores everything before the last header line, so a transcript joined from several files gets only one header.
    const number = numbering(firstOrdinal);
    const base = membersOf(payloadOf(first)).get('history_base');
    yield number(laterHeader === undefined ? first : withBase(laterHeader, base));
    yield* this.linked([{ converted: [], lines: withoutFirst(own()) }, ...rest], (line) =>
      membersOf(line).get('type') === '"session_meta"' ? '' : number(line),
    );
  }

  /** Writes a new Codex transcript file: the header, tools and instructions, and then `rest`, which must be the whole context. */
  private async *writeFromStart(
    header: PlacedMessage | undefined,
    rest: readonly Segment[],
  ): Pieces {
    const first = await this.textOf(header);
    const {
      laterHeader = first,
      opening,
      closing,
    } = await Setup.of(this.path, slicesOf(this.own.slice(1)));
    const number = numbering(ordinalOf(first) === undefined ? undefined : 0);
    if (laterHeader !== undefined) yield number(withBase(laterHeader, undefined));
    yield* opening.map(number);
    yield* this.linked(rest, number);
    yield* closing.map(number);
  }

  private async textOf(line: PlacedMessage | undefined): Promise<string | undefined> {
    const [body] = await this.path.bodies(line ? [line] : []);
    return body && lineOf(body);
  }
}
