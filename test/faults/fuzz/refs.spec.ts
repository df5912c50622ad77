// Refs against a model that is a table of where each base leads, and a walk back from there.

import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { fork, Problem, resolveRef, restore, saveCheckpoint } from '#domain';
import { appending, Given, NOON } from '../../support/decisions.js';
import { fuzz } from './fuzzing.js';
import { user } from '../../support/messages.js';

const MINUTE = 60_000;
const withIds = (...ids) => ids.map((id) => ({ ...user(id), id }));

/** Revision N is made N - 1 minutes after noon. */
const given = new Given();
for (const decision of [
  appending(withIds('x', 'x~1', 'a@1')),
  (change) => saveCheckpoint(change, { name: 'é/1' }),
  (change) => fork(change, { name: '1', from: 'e1' }),
  appending(withIds('id:x', '~'), { branch: '1' }),
  (change) => restore(change, 'e2', {}),
]) {
  given.when(decision);
  given.now += MINUTE;
}

const PARENTS = { e1: 'e0', e2: 'e1', e3: 'e2', e4: 'e1', e5: 'e4' };
const IDS = { x: 'e1', 'x~1': 'e2', 'a@1': 'e3', 'id:x': 'e4', '~': 'e5' };
/** By revision. */
const HEADS = {
  main: ['e0', 'e3', 'e3', 'e3', 'e3', 'e2'],
  1: [undefined, undefined, undefined, 'e1', 'e5', 'e5'],
};
const BASES = new Map([
  ['é/1', 'e3'],
  ...['e0', ...Object.keys(PARENTS)].map((id) => [id, id]),
  ...Object.entries(IDS).map(([id, entry]) => [`id:${id}`, entry]),
  ...Object.entries(HEADS).map(([name, heads]) => [name, heads.at(-1)]),
]);

function expectedOf(ref) {
  if (BASES.has(ref)) return BASES.get(ref);
  const [, base, count] = /^(.*)~(\d*)$/s.exec(ref) ?? [];
  if (base === undefined) {
    const [, name, revision] = /^(main|1)@(\d+)$/.exec(ref) ?? [];
    return HEADS[name]?.[Number(revision)];
  }
  let entry = expectedOf(base);
  for (let left = Number(count || 1); entry && left > 0; left--) entry = PARENTS[entry];
  return entry;
}

/** Undefined if it is refused, which must be with a short message and as the caller's mistake. */
function resolved(ref) {
  try {
    return resolveRef(given.session, ref).entry.id;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    expect(['invalid_request', 'ref_not_found']).toContain(error.code);
    expect(error.message.length).toBeLessThan(2000);
    return undefined;
  }
}

const piece = fc.oneof(
  { weight: 6, arbitrary: fc.constantFrom('~', '~0', '~1', '~2', '@', '@0', '@3', '@4', '0', '1') },
  fc.constantFrom(...BASES.keys(), 'e', 'id:', '-', '.', ' ', '\n', '٣', '9'.repeat(400)),
  fc.constantFrom('constructor', '__proto__', '\ud800'),
  fc.string({ unit: 'binary', maxLength: 2 }),
);

test('a ref leads where the model says, or is refused', () => {
  const start = fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...BASES.keys()) }, piece);
  const ref = fc
    .tuple(start, fc.array(piece, { maxLength: 4 }))
    .map((parts) => parts.flat().join(''));
  const holds = (typed) => expect(resolved(typed)).toBe(expectedOf(typed));
  fuzz(fc.property(ref, holds), 5000, 200_000);
});

test('a time leads to the head at that moment, in any zone', () => {
  const moment = fc.integer({ min: -MINUTE, max: 6 * MINUTE });
  const zone = fc.integer({ min: -14 * 60, max: 14 * 60 });
  const clock = (ms) => new Date(ms).toISOString().slice(0, -1);
  const holds = (name, sinceNoon, minutes) => {
    const offset = (minutes < 0 ? '-' : '+') + clock(Math.abs(minutes) * MINUTE).slice(11, 16);
    const revision = Math.min(Math.floor(sinceNoon / MINUTE) + 1, 5);
    expect(resolved(`${name}@${clock(NOON + sinceNoon + minutes * MINUTE)}${offset}`)).toBe(
      sinceNoon < 0 ? undefined : HEADS[name][revision],
    );
  };
  fuzz(fc.property(fc.constantFrom('main', '1'), moment, zone, holds), 1000, 30_000);
});

test('a time with any digits is resolved if the calendar has it, and else refused', () => {
  const upTo = (max) => fc.integer({ min: 0, max }).map((n) => String(n).padStart(2, '0'));
  const holds = (month, day, hour, minute) => {
    const days = new Date(Date.UTC(2028, Number(month), 0)).getUTCDate();
    const isDate = month >= 1 && month <= 12 && day >= 1 && day <= days;
    const isTime = (hour < 24 && minute < 60) || hour + minute === '2400';
    expect(resolved(`main@2028-${month}-${day}T${hour}:${minute}Z`)).toBe(
      isDate && isTime ? 'e2' : undefined,
    );
  };
  fuzz(fc.property(upTo(14), upTo(33), upTo(26), upTo(62), holds), 1000, 30_000);
});
