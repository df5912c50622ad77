import { setImmediate as nextTurn } from 'node:timers/promises';
import { applyMergePatches, eachMemberOf, elementsOf, membersOf } from '#json';

const GRANTS_PER_TURN = 5000;

/** A permission: the text by which it is compared, and what it is listed as. */
type Grant = readonly [text: string, name: unknown];

/** Reads the permissions in `grants` one at a time, as there may be millions. `false` and `null` grant nothing. */
function* grantsIn(json: string): Generator<Grant | undefined> {
  if (json.startsWith('[')) {
    for (const element of elementsOf(json)) {
      const grant: unknown = JSON.parse(element);
      yield [JSON.stringify(grant), grant];
    }
  } else if (json.startsWith('{')) {
    for (const [name, value] of eachMemberOf(json)) {
      const isGiven = value !== 'false' && value !== 'null';
      yield isGiven ? [JSON.stringify([name, JSON.parse(value)]), name] : undefined;
    }
  }
}

/** Keeps only the last value of a key that an object has twice, which is what an empty patch does. */
async function withoutDuplicateKeys(json: string): Promise<string> {
  if (!json.startsWith('{')) return json;
  return new TextDecoder().decode(await applyMergePatches(Buffer.from(json), [Buffer.from('{}')]));
}

async function forEachGrant(json: string, visit: (grant: Grant) => void): Promise<void> {
  let count = 0;
  for (const grant of grantsIn(await withoutDuplicateKeys(json))) {
    if (grant) visit(grant);
    if (++count % GRANTS_PER_TURN === 0) await nextTurn();
  }
}

const grantsOf = (state: string): string => membersOf(state).get('grants') ?? 'null';

/** Lists the permissions (`grants`) that the state `after` has but `before` lacks: array items, or object member names. */
export async function grantsGained(before: string, after: string): Promise<unknown[]> {
  const [had, has] = [grantsOf(before), grantsOf(after)];
  if (had === has) return [];
  const known = new Set<string>();
  const gained: unknown[] = [];
  await forEachGrant(had, ([text]) => known.add(text));
  await forEachGrant(has, ([text, name]) => {
    if (!known.has(text)) gained.push(name);
    known.add(text);
  });
  return gained;
}
