import type { Answer } from '#api';
import type { Checkpoint } from '#domain';
import type { LoadedBodies } from '../engine/bodies.js';

export function checkpointView(
  { name, entry, branch, notes, stamp }: Checkpoint,
  bodies: LoadedBodies,
): Answer<'Checkpoint'> {
  return { name, entry, branch, notes: bodies.exact(notes), ...stamp };
}
