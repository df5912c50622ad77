import type { LogEvent } from '#client';
import { counted, plain, shortTime, table } from './text.js';

/** The fields of events' `data` that are worth a line. Each event has a few of them. */
interface Data {
  readonly name?: string;
  readonly entry?: string;
  readonly before?: string;
  readonly ref?: string;
  readonly job?: string;
  readonly previous?: string;
  readonly through?: string;
  readonly expired?: true;
  readonly added?: number;
  readonly format?: string;
  readonly strategy?: string;
  readonly summarizer?: string;
  readonly attempt?: number;
  readonly archived?: boolean;
  readonly from?: { ref: string; entry: string };
  readonly sources?: { ref: string }[];
  readonly messages?: { entry: string }[];
  readonly error?: { code: string };
  readonly requestedBy?: { id: string };
}

function describe({ type, data: given }: LogEvent): string {
  const data = given as Data;
  const { name = '', entry = '', before = '', job } = data;
  switch (type) {
    case 'MessagesAppended': {
      const last = data.messages?.at(-1)?.entry;
      return (
        counted(data.messages?.length ?? 0, 'message') + (last === undefined ? '' : `, to ${last}`)
      );
    }
    case 'TranscriptImported':
      return `${data.added ?? 0} added, ${data.format ?? ''}`;
    case 'StateChanged':
    case 'CompactionKept':
      return entry;
    case 'CheckpointSaved':
    case 'CheckpointDeleted':
      return `${name} at ${entry}`;
    case 'BranchForked':
      return `from ${data.from?.ref ?? ''} (${data.from?.entry ?? ''})`;
    case 'BranchRestored':
      return `from ${before} to ${entry} (${data.ref ?? 'replacing the last messages'})`;
    case 'BranchSwitched':
      return `from ${data.previous ?? ''}`;
    default:
      return [
        data.archived !== undefined && (data.archived ? 'archived' : 'unarchived'),
        job !== undefined && `${job} for ${data.requestedBy?.id ?? ''}`,
        data.sources && `from ${data.sources.map(({ ref }) => ref).join(', ')}`,
        data.through !== undefined && `through ${data.through}`,
        data.expired && 'its retainFor ran out',
        name,
        data.attempt !== undefined && `attempt ${data.attempt}`,
        data.strategy ?? data.summarizer ?? data.error?.code,
      ]
        .filter(Boolean)
        .join(', ');
  }
}

const cellsOf = (event: LogEvent): string[] => [
  String(event.revision),
  shortTime(event.time),
  event.actor.id,
  event.type,
  event.branch ?? '',
  describe(event),
];

export function renderEvents(events: readonly LogEvent[]): string[] {
  return table(
    ['REV', 'WHEN', 'ACTOR', 'EVENT', 'BRANCH', ''],
    events.map(cellsOf),
    'No events match.',
  );
}

/** What will follow is not known, so the columns cannot be fitted to it. */
const LIVE_WIDTHS = [4, 20, 12, 19, 12];

export function renderLiveEvent(event: LogEvent): string[] {
  const cells = cellsOf(event).map((cell, at) => plain(cell).padEnd(LIVE_WIDTHS[at] ?? 0));
  return [cells.join('  ').trimEnd()];
}
