import { actorLabel, type Checkpoint } from '#client';
import { excerpt, isFields } from '#formats';
import { shortTime, table } from './text.js';

export function noteExcerpt({ notes }: Checkpoint, name: string, length = 48): string {
  const items: unknown[] = [isFields(notes) ? notes[name] : undefined].flat();
  return excerpt(items.filter((item) => typeof item === 'string').join('; '), length);
}

function nextOf(checkpoint: Checkpoint): string {
  const blockers = noteExcerpt(checkpoint, 'blockers');
  return [blockers && `[blocked: ${blockers}]`, noteExcerpt(checkpoint, 'nextAction')]
    .filter(Boolean)
    .join(' ');
}

const NONE = 'No checkpoints. Save one with: anabranch checkpoint save NAME';

export function renderCheckpoints(checkpoints: readonly Checkpoint[]): string[] {
  const rows = checkpoints.map((one) => [
    one.name,
    one.entry,
    one.branch,
    actorLabel(one.actor),
    shortTime(one.time),
    noteExcerpt(one, 'task'),
  ]);
  return table(['CHECKPOINT', 'ENTRY', 'BRANCH', 'BY', 'WHEN', 'TASK'], rows, NONE);
}

/** Renders checkpoints of several sessions. Those with a next action or a blocker come first. */
export function renderAllCheckpoints(
  checkpoints: readonly (Checkpoint & { session: string })[],
): string[] {
  const rows = checkpoints
    .map((one) => ({ ...one, next: nextOf(one) }))
    .sort((a, b) => Number(b.next !== '') - Number(a.next !== '') || b.time.localeCompare(a.time))
    .map((one) => [one.session, one.name, shortTime(one.time), noteExcerpt(one, 'task'), one.next]);
  return table(['SESSION', 'CHECKPOINT', 'WHEN', 'TASK', 'NEXT'], rows, NONE);
}
