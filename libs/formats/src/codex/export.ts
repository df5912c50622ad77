// Exports a branch as a rollout (Codex's transcript file) that Codex can resume.

import type { PlacedMessage } from '#domain';
import { membersOf } from '#json';
import { lineOf } from '../core/lines.js';
import { LogExport, type ExportPlan, type Segment } from '../core/log-export.js';
import type { Pieces } from '../core/log.js';
import { isHeader } from './files.js';
import { numbering, ordinalOf, payloadOf, withBase } from './lines.js';
import { Setup } from './setup.js';

export class CodexExport extends LogExport {
  protected planFromStart(): Promise<ExportPlan> {
    return this.planWithHeader(isHeader);
  }

  protected override asImported(): Pieces {
    return this.writeAfter(this.own, []);
  }

  protected write({ unchanged, base, rest }: ExportPlan): Pieces {
    return base ? this.writeAfter(unchanged, rest) : this.writeFromStart(unchanged[0], rest);
  }

  private async *writeAfter(own: readonly PlacedMessage[], rest: readonly Segment[]): Pieces {
    const [first, last] = [await this.textOf(own[0]), await this.textOf(own.at(-1))];
    const [firstOrdinal, lastOrdinal] = [ordinalOf(first), ordinalOf(last)];
    const laterHeader =
      firstOrdinal === undefined ? undefined : (await Setup.of(this.path, own)).laterHeader;
    // Codex numbers its lines (`ordinal`), but another program may have appended lines without numbers.
    const lacksOrdinals = firstOrdinal !== undefined && lastOrdinal === undefined;
    if (first === undefined || (laterHeader === undefined && !lacksOrdinals)) {
      yield* this.path.lines(own, rest.length === 0);
      yield* this.linked(rest, numbering(lastOrdinal === undefined ? undefined : lastOrdinal + 1));
      return;
    }

    // Codex ignores everything before the last header line, so a transcript joined from several files gets only one header.
    const number = numbering(firstOrdinal);
    const base = membersOf(payloadOf(first)).get('history_base');
    yield number(laterHeader === undefined ? first : withBase(laterHeader, base));
    yield* this.linked([{ converted: [], lines: own.slice(1) }, ...rest], (line) =>
      membersOf(line).get('type') === '"session_meta"' ? '' : number(line),
    );
  }

  /** Writes a new Codex transcript file: the header, tools and instructions, and then `rest`, which must be the whole context. */
  private async *writeFromStart(
    header: PlacedMessage | undefined,
    rest: readonly Segment[],
  ): Pieces {
    const first = await this.textOf(header);
    const { laterHeader = first, opening, closing } = await Setup.of(this.path, this.own);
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
