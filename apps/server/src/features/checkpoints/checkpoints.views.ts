import type { Answer } from '#contract';
import type { Checkpoint } from '#domain';
import type { RawJson } from '#json';

export function checkpointView(
  { name, entry, branch, stamp }: Checkpoint,
  notes: RawJson<Uint8Array> | null,
): Answer<'Checkpoint'> {
  return { name, entry, branch, notes, ...stamp };
}
