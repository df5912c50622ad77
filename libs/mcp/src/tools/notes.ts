import type { Outcome } from '#agent-tools';
import { AnabranchError, exact } from '#client';
import { codecOf, viewOf } from '#formats';
import { beforeOpenCalls, fenceOf, isCalling, lastTurnOf, type Fence } from '../positions.js';
import { ADDS, branchField, sessionTool, word, type Place } from '../tool.js';

/** When several notes are sent at once, only one succeeds in each round and the others retry. */
const MAX_TRIES = 16;

const OPENING = 'Is there anything to note?';
const CLOSING = 'Continue, with that note in mind.';

export const noteField = word.max(100_000);

async function tryNote(place: Place, fence: Fence, note: string): Promise<Outcome> {
  const { session } = place;
  const turn = await lastTurnOf(place, fence.branch);
  const { branch, version, openToolCalls, messages, formats } = turn;
  if (openToolCalls.length > 0) {
    const data = { branch, unansweredCalls: openToolCalls };
    const isStored = (message: unknown, at: number): boolean =>
      viewOf(formats[at] ?? '', message)?.parts.some(
        (part) => part.type === 'call' && part.input.includes(JSON.stringify(note)),
      ) ?? false;
    if (isCalling(turn, 'append_note') && messages.some(isStored))
      return { says: 'The note is there already, since this call is stored on that branch.', data };
    return {
      says: `The note was not added: nothing may come between the branch's tool call and its result. Call append_note once that is answered, or fork from ${beforeOpenCalls(turn)} and add it there.`,
      data,
      isError: true,
    };
  }

  // The note is an assistant message, paired with a user message so that whose turn it is does not change.
  const branchFormat = formats.at(-1) ?? (await session.get()).format;
  const format = branchFormat === 'opaque' ? 'openai-chat' : branchFormat;
  const lastSpeaker = messages
    .map((message, at) => viewOf(formats[at] ?? '', message)?.role)
    .findLast((role) => role !== 'system');
  const textMessage = (role: 'user' | 'assistant', text: string): unknown =>
    exact(codecOf(format).textMessage(role, text));
  const startsWithUser = lastSpeaker === undefined || lastSpeaker === 'assistant';
  const added = await session.append(
    startsWithUser
      ? [textMessage('user', OPENING), textMessage('assistant', note)]
      : [textMessage('assistant', note), textMessage('user', CLOSING)],
    { ...fence, format, ifVersion: version ?? undefined },
  );
  const entry = added.entries[startsWithUser ? 1 : 0];
  return { says: 'Added the note.', data: { branch, entry, version: added.version } };
}

/** Appends a note, and retries if the branch has moved: another writer may have started a tool call since the read. */
export async function addNote(place: Place, fence: Fence, note: string): Promise<Outcome> {
  for (let tries = 1; ; tries++) {
    try {
      return await tryNote(place, fence, note);
    } catch (error) {
      const isStale = error instanceof AnabranchError && error.code === 'stale_write';
      if (!isStale || error.facts.epoch !== fence.ifEpoch || tries === MAX_TRIES) throw error;
    }
  }
}

export const appendNote = sessionTool('append_note', {
  title: 'Append a note',
  description:
    "Adds a finding or a conclusion to a branch's conversation, as the assistant's own words. Whoever goes on from the branch is sent it, and diff and merge see it. Use it to record your work on a branch that your host does not write to.",
  annotations: ADDS,
  input: {
    note: noteField.describe('It must make sense without this conversation.'),
    branch: branchField,
  },
  run: async ({ note, branch }, place) => addNote(place, await fenceOf(place, branch), note),
});
