// Small changes to a text or a value, for fuzzing. A change is data, so that fast-check can shrink it.

import fc from 'fast-check';

const place = fc.noBias(fc.nat(1_000_000));

const SYNTAX = [
  ...'{}[]",:\\ \r\n\0\ufeff\u2028é',
  '\\"',
  '\\\\',
  '\\ud800',
  'null',
  '{}',
  '1e999',
];

export const splice = fc.record({
  at: place,
  removed: fc.oneof(fc.nat(2), fc.nat(200)),
  inserted: fc.oneof(
    { weight: 5, arbitrary: fc.constantFrom('', ...SYNTAX).map((text) => Buffer.from(text)) },
    fc.uint8Array({ maxLength: 3 }).map((bytes) => Buffer.from(bytes)),
  ),
});

export const spliced = (file, splices) =>
  splices.reduce((bytes, { at, removed, inserted }) => {
    const start = at % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, start), inserted, bytes.subarray(start + removed)]);
  }, Buffer.from(file));

const ODD_VALUES = [
  ...[
    null,
    true,
    0,
    -1,
    0.5,
    2 ** 53,
    [],
    [null],
    [[]],
    [{}],
    {},
    { toString: 0 },
    { type: 'text' },
  ],
  ...['', ' ', '\0', '\ud800', '__proto__', 'constructor', 'x'.repeat(2000)],
];

export const edit = fc.record({
  kind: fc.constantFrom('remove', 'repeat', 'replace', 'replace', 'copy', 'copy namesake'),
  at: place,
  from: place,
  odd: fc.noBias(fc.constantFrom(...ODD_VALUES)),
});

function* slotsIn(parent) {
  for (const [name, value] of Object.entries(parent)) {
    yield { parent, name, value };
    if (typeof value === 'object' && value !== null) yield* slotsIn(value);
  }
}

const copyOf = (value) => JSON.parse(JSON.stringify(value));

function apply(root, { kind, at, from, odd }) {
  const slots = [...slotsIn(root)];
  if (slots.length === 0) return;
  const { parent, name, value } = slots[at % slots.length];
  // Another line's parent or type makes rewinds, cycles and lines of mixed kinds.
  const sources = kind === 'copy namesake' ? slots.filter((slot) => slot.name === name) : slots;
  if (kind === 'remove' && Array.isArray(parent)) parent.splice(name, 1);
  else if (kind === 'remove') Reflect.deleteProperty(parent, name);
  else if (kind === 'repeat' && Array.isArray(parent))
    parent.splice(from % (parent.length + 1), 0, copyOf(value));
  else parent[name] = copyOf(kind === 'replace' ? odd : sources[from % sources.length].value);
}

export function edited(value, edits) {
  const root = copyOf(value);
  for (const one of edits) apply(root, one);
  return root;
}
