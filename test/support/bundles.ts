// Parses a bundle, and builds one with valid hashes, so that a test can make altered bundles.

import { createHash } from 'node:crypto';
import { jsonLines } from './log-lines.js';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');

export function partsOf(file) {
  const [header, ...lines] = String(file)
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const events = lines.map(({ previous, envelope, bodies }) => ({
    previous,
    envelope: JSON.parse(envelope),
    bodies,
  }));
  return { header, events };
}

export function bundleOf(header, events) {
  let hash = '';
  const lines = events.map(({ previous, envelope: fields, bodies }, at) => {
    const digests = bodies.map((body) => ({
      sha256: sha256(body),
      bytes: Buffer.byteLength(body),
    }));
    const envelope = JSON.stringify({ ...fields, bodies: digests });
    hash = sha256((previous ?? hash) + envelope);
    return { revision: header.first + at, hash, previous, envelope, bodies };
  });
  return jsonLines([{ ...header, hash }, ...lines]);
}
