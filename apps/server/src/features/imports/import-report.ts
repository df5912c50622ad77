import type { Answer } from '#contract';
import type { LineNotice } from '#domain';
import { excerpt, type Damage } from '#formats';

export type Report = Answer<'Imported'>['report'];
type Note = Report['notes'][number];

const MAX_NOTES = 1000;
const MAX_TYPES = 50;
const MAX_TYPE_LENGTH = 60;

const DETAILS: Record<LineNotice | Damage | 'unreadable', string> = {
  damaged: 'Not a whole JSON object in UTF-8. Its bytes are kept for export.',
  discarded: 'More than 32 MiB without a whole record. These bytes are not kept.',
  glued: 'A record was recovered from a line that holds something else too.',
  unreadable: 'Stored, but in no context:',
  bridged: 'Its parent is not among the earlier lines, so it follows the line before it.',
  repeat: 'Repeats an earlier line. Stored, and in the context only once.',
  sidechain: "A sub-agent's or a side line. Stored, but in no context.",
  rewind:
    'The conversation goes back to an earlier line. What it leaves is stored, but in no later context.',
  compaction: 'The tool compacted the conversation here.',
};

/** Collects counts, notes and warnings while an import runs. */
export class ImportReport {
  messages = 0;
  added = 0;
  forked = false;
  stateChanged = false;
  warnings: readonly string[] = [];
  /** The branches that the conversation's other versions were imported to. */
  branches: readonly string[] = [];
  private notes: Note[] = [];
  private moreNotes = 0;
  private bookkeeping = new Map<string, number>();

  constructor(private readonly ignoredFields: readonly string[]) {}

  /** A decision works on a copy of the report, because it runs again after a conflict. */
  copy(): ImportReport {
    const copy = Object.assign(new ImportReport(this.ignoredFields), this);
    return Object.assign<ImportReport, object>(copy, {
      notes: [...this.notes],
      bookkeeping: new Map(this.bookkeeping),
    });
  }

  /** Adds a note about a line. Consecutive lines with the same note are combined into one range. */
  note(line: number, kind: keyof typeof DETAILS, cause?: string): void {
    const detail = cause === undefined ? DETAILS[kind] : `${DETAILS[kind]} ${cause}.`;
    const at = this.notes.findLastIndex((note) => note.detail === detail);
    const last = this.notes[at];
    if (last && line <= last.lastLine + 1) {
      this.notes[at] = { ...last, lastLine: Math.max(line, last.lastLine) };
    } else if (this.notes.length < MAX_NOTES) {
      this.notes.push({ line, lastLine: line, kind, detail });
    } else {
      this.moreNotes++;
    }
  }

  countBookkeeping(given: unknown): void {
    const type = typeof given === 'string' ? excerpt(given, MAX_TYPE_LENGTH) : 'other';
    const name = this.bookkeeping.has(type) || this.bookkeeping.size < MAX_TYPES ? type : 'other';
    this.bookkeeping.set(name, (this.bookkeeping.get(name) ?? 0) + 1);
  }

  toJSON(): Report {
    const { messages, added, forked, stateChanged, ignoredFields, moreNotes } = this;
    const bookkeeping = Object.fromEntries([...this.bookkeeping].sort((a, b) => b[1] - a[1]));
    const notes = this.notes.toSorted((a, b) => a.line - b.line);
    return {
      ...{ messages, added, forked, stateChanged, ignoredFields, bookkeeping, notes, moreNotes },
      warnings: this.warnings.length > 0 ? this.warnings : undefined,
      branches: this.branches.length > 0 ? this.branches : undefined,
    };
  }
}
