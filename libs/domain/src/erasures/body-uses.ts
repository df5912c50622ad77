import type { BodyIndex, EntryId } from '../events/common.js';
import type { FindingKind } from '../events/erasures.js';
import type { SessionEvent } from '../events/session-event.js';

/** What a stored body is, which decides how text is erased from it. */
export interface BodyUse {
  readonly index: BodyIndex;
  readonly kind: FindingKind;
  readonly entry?: EntryId;
  /** Set if the body is a message. */
  readonly format?: string;
  /** Set if the body is the bytes between an imported file's lines, in base64. */
  readonly isBase64?: true;
  /** Set if the body is, or makes, an edited version of another message: that message's entry. */
  readonly edits?: EntryId;
  /** Set on a transcript line with an agent's own summary: the last entry that it summarises. */
  readonly summarizes?: EntryId;
  /** Set on a transcript line that no model is sent, or that only announces a message. It may repeat another line's text. */
  readonly mayRepeat?: boolean;
  /** Set on a message's `meta`: the message's own body. */
  readonly ofMessage?: BodyIndex;
}

type Use = Omit<BodyUse, 'index'> & { readonly index: BodyIndex | undefined };

function knownUses({ type, data }: SessionEvent): Use[] {
  switch (type) {
    case 'MessagesAppended':
      return data.messages.flatMap((message): Use[] => {
        const { entry, body, edits, compacts, role, line } = message;
        const asMessage = {
          kind: 'message',
          entry,
          format: data.format,
          edits: edits?.target,
        } as const;
        const mayRepeat = line && (role === undefined || line.echo);
        const summarizes = compacts?.tokens === undefined ? undefined : compacts.through;
        return [
          { ...asMessage, index: body, summarizes, mayRepeat },
          { ...asMessage, index: edits?.replacement?.body },
          { index: message.meta, kind: 'meta', entry, ofMessage: body },
          { index: message.state?.body, kind: 'state', entry },
          { index: message.before, kind: 'other', entry, isBase64: true },
          { index: message.after, kind: 'other', entry, isBase64: true },
        ];
      });
    case 'StateChanged':
      return data.mode === 'keep' ? [] : [{ index: data.body, kind: 'state', entry: data.entry }];
    case 'MergeRequested':
      return [{ index: data.prose?.text, kind: 'summary' }];
    case 'MergeSummarized':
      return [
        { index: data.text, kind: 'summary' },
        { index: data.messages.summary.body, kind: 'summary', format: data.format },
        { index: data.messages.opening.body, kind: 'other', format: data.format },
        { index: data.messages.closing.body, kind: 'other', format: data.format },
      ];
    case 'BranchCompacted':
      return [
        { index: data.written?.text, kind: 'summary', entry: data.entry },
        ...data.messages.map(({ body, role }): Use => {
          // A written summary is an assistant's message, between fixed texts that keep the roles alternating.
          const kind = data.written && role !== 'assistant' ? 'other' : 'summary';
          return { index: body, kind, entry: data.entry, format: data.format };
        }),
      ];
    case 'SessionDigested':
      return [{ index: data.text, kind: 'digest' }];
    case 'CheckpointSaved':
      return [{ index: data.notes, kind: 'notes' }];
    case 'CheckpointDescribed':
      return [
        { index: data.text, kind: 'summary' },
        { index: data.notes, kind: 'notes' },
      ];
    case 'JobFailed':
      return [{ index: data.explanation, kind: 'summary' }];
    default:
      return [];
  }
}

/** Describes every body of an event, in order. An erasure's replacements are left out, as they are read through their originals. */
export function bodyUsesOf(event: SessionEvent): BodyUse[] {
  if (event.type === 'BodiesErased') {
    const { reason } = event.data;
    return reason === undefined ? [] : [{ index: reason, kind: 'other' }];
  }
  const known = new Map(knownUses(event).map((use) => [use.index, use]));
  const kind = event.type.startsWith('Effect') ? 'effect' : 'other';
  return (event.bodies ?? []).map((_, index) => ({ kind, ...known.get(index), index }));
}
