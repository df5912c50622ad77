import { exact, type Exact } from '#client';
import { isFields, parseJson } from '#formats';
import { membersOf, objectOf } from '#json';
import { usageError } from './errors.js';
import { noteFile } from './noted-files.js';

export interface NoteOptions {
  readonly task?: string;
  readonly progress?: string[];
  readonly next?: string;
  readonly blocker?: string[];
  readonly decision?: string[];
  readonly file?: string[];
  readonly notes?: string;
}

export async function notesIn(options: NoteOptions): Promise<Exact | undefined> {
  const { task, progress, notes = '{}' } = options;
  const { next: nextAction, blocker: blockers, decision: decisions } = options;
  if (!isFields(parseJson(notes, '--notes'))) throw usageError('--notes must be a JSON object.');
  const files = options.file && (await Promise.all(options.file.map(noteFile)));
  const flagged = { task, progress: progress?.join('\n'), nextAction, blockers, decisions, files };
  const members = new Map([...membersOf(notes.trim()), ...membersOf(JSON.stringify(flagged))]);
  return members.size > 0 ? exact(objectOf(members)) : undefined;
}
