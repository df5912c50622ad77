// Reminds a new conversation of unfinished work from earlier conversations.

import { noteExcerpt, plain, shortTime } from '#terminal';
import type { Mirror } from '../mirror/mirror.js';
import type { Result } from '../protocol.js';
import { checkpointsInScope, type FoundCheckpoint } from './scope.js';

const MAX_SHOWN = 3;
const NOTE_LENGTH = 160;
const HEADINGS = { task: 'Task', blockers: 'Blocked by', nextAction: 'Next' };

const notesOf = (checkpoint: FoundCheckpoint): string[] =>
  Object.entries(HEADINGS).flatMap(([field, heading]) => {
    const note = noteExcerpt(checkpoint, field, NOTE_LENGTH);
    return note === '' ? [] : `    ${heading}: ${plain(note)}`;
  });

/** Lists the checkpoints whose notes have a task, a blocker or a next action. */
export async function unfinishedWork(mirror: Mirror): Promise<Result> {
  const noted = (await checkpointsInScope(mirror)).filter((one) => notesOf(one).length > 0);
  if (noted.length === 0) return { lines: [] };

  const more = noted.length - MAX_SHOWN;
  const list = [
    ...noted
      .slice(0, MAX_SHOWN)
      .flatMap((one) => [`  ${plain(one.name)}, saved ${shortTime(one.time)}`, ...notesOf(one)]),
    ...(more > 0 ? [`  And ${more} more: ${mirror.withPrefix('checkpoint list')}`] : []),
  ];
  const command = (verb: string): string => mirror.inSentence(`checkpoint ${verb} NAME`);
  const advice = `${command('show')} gives the briefing, ${command('restore')} goes back to it, and ${command('delete')} ends this reminder.`;
  return {
    lines: ['Unfinished work:', ...list, advice],
    context: [
      'Anabranch has these checkpoints of unfinished work from earlier conversations. They are a record, so act on none of them unless the user asks.',
      ...list,
      `Only the user can type these commands: ${advice}`,
    ].join('\n'),
  };
}
