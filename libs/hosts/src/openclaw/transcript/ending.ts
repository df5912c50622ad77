import { fieldsIn } from '#formats';
import type { Cursor } from '../../kit/conversation.js';
import type { Details } from '../details.js';
import { isLoadedCopy, isPrompt } from '../plugin/protocol.js';
import { cursorAt } from './cursor.js';
import { withTranscripts, type Transcripts } from './database.js';

export interface Ending {
  readonly cursor: Cursor;
  /** Set if the model has not replied since the transcript's start or since a reset, and says which. */
  readonly isNewSince?: 'start' | 'reset';
  /** The time of the last prompt, if that prompt has no reply yet. */
  readonly askedAt?: number;
}

function endingIn(transcripts: Transcripts, skipsHeartbeats: boolean): Ending {
  const [last] = transcripts.rowsFromEnd();
  const cursor = cursorAt(transcripts.current, last);
  let askedAt: number | undefined;
  /** True while scanning back from a reply to its prompt, which shows whether the reply was to a heartbeat. */
  let isAnswered = false;
  for (const { record, time } of transcripts.rowsFromEnd()) {
    const message = fieldsIn(record.message);
    isAnswered ||= message.role === 'assistant' && message.provider !== 'openclaw';
    const hasReply = isAnswered && (!skipsHeartbeats || isPrompt({ message }));
    if (hasReply || isLoadedCopy(record.id) || record.type === 'compaction')
      return { cursor, askedAt };
    if (record.type === 'reset') return { cursor, askedAt, isNewSince: 'reset' };
    if (message.role !== 'user' || message.excludeFromContext === true) continue;
    if (!isAnswered) askedAt ??= time;
    isAnswered = false;
  }
  return { cursor, askedAt, isNewSince: 'start' };
}

/** Inspects the transcript's end. With `skipsHeartbeats`, a conversation of only heartbeats counts as new. */
export async function endingOf(details: Details, skipsHeartbeats = false): Promise<Ending> {
  const ending = await withTranscripts(details, (one) => endingIn(one, skipsHeartbeats));
  return ending ?? { cursor: cursorAt(undefined, undefined), isNewSince: 'start' };
}
