import { isFields } from '#formats';
import type { Cursor } from '../../kit/host.js';
import { isLoaded, type Details } from '../plugin/protocol.js';
import { cursorAt } from './cursor.js';
import { withTranscripts, type Transcripts } from './database.js';

/** How a chat's transcript ends. */
export interface Ending {
  readonly cursor: Cursor;
  /** Set if the model has not replied since the transcript's start, or since a reset. */
  readonly isNewSince?: 'start' | 'reset';
  /** The time of the last prompt, if that has no reply. */
  readonly askedAt?: number;
}

function endingIn(transcripts: Transcripts): Ending {
  const [last] = transcripts.rowsFromEnd();
  const cursor = cursorAt(transcripts.current, last);
  let askedAt: number | undefined;
  for (const { record, time } of transcripts.rowsFromEnd()) {
    const { role, provider, excludeFromContext } = isFields(record.message) ? record.message : {};
    const isReply = role === 'assistant' && provider !== 'openclaw';
    if (isReply || isLoaded(record.id) || record.type === 'compaction') return { cursor, askedAt };
    if (record.type === 'reset') return { cursor, askedAt, isNewSince: 'reset' };
    if (role === 'user' && excludeFromContext !== true) askedAt ??= time;
  }
  return { cursor, askedAt, isNewSince: 'start' };
}

export async function endingOf(details: Details): Promise<Ending> {
  const ending = await withTranscripts(details, endingIn);
  return ending ?? { cursor: cursorAt(undefined, undefined), isNewSince: 'start' };
}
