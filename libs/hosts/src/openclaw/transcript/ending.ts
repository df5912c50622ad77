import { fieldsIn } from '#formats';
import type { Cursor } from '../../kit/conversation.js';
import type { Details } from '../details.js';
import { isLoadedCopy, isPrompt } from '../plugin/protocol.js';
import { cursorAt } from './cursor.js';
import { withTranscripts, type Transcripts } from './database.js';

export interface Ending {
  readonly cursor: Cursor;
  /** Set if the conversation has no model reply yet: whether it began at the transcript's start or at a reset. */
  readonly isNewSince?: 'start' | 'reset';
  /** The time of the last prompt, if that prompt has no reply yet. */
  readonly askedAt?: number;
}

function endingIn(transcripts: Transcripts, skipsHeartbeats: boolean): Ending {
  const [last] = transcripts.rowsFromEnd();
  const cursor = cursorAt(transcripts.current, last);
  let askedAt: number | undefined;
  /** True between a reply and its prompt in this backward scan. The prompt shows whether a person or a timer asked. */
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

/** Reports whether a chat is new, or has an unanswered prompt. `skipsHeartbeats` ignores turns started by OpenClaw's timer. */
export async function endingOf(details: Details, skipsHeartbeats = false): Promise<Ending> {
  const ending = await withTranscripts(details, (one) => endingIn(one, skipsHeartbeats));
  return ending ?? { cursor: cursorAt(undefined, undefined), isNewSince: 'start' };
}
