// Parses a bundle, and builds one with valid hashes, so that a test can make altered bundles.

import { createHash } from 'node:crypto';
import { jsonLines } from './log-lines.js';

export const sha256 = (text) => createHash('sha256').update(text).digest('hex');

export const linesOf = (file) =>
  String(file)
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

export function partsOf(file) {
  const [header, ...lines] = linesOf(file);
  const events = lines.map(({ previous, envelope, annex, bodies }) => ({
    previous,
    envelope: JSON.parse(envelope),
    annex: annex && JSON.parse(annex),
    bodies,
  }));
  return { header, events };
}

const SALT = '5a'.repeat(16);

export function bundleOf(header, events) {
  let hash = '';
  const lines = events.map(({ previous, envelope: fields, annex: ofAnnex, bodies }, at) => {
    const salt = fields.v >= 5 ? SALT : '';
    const digests = bodies.map((body) => ({
      sha256: sha256(salt + body),
      bytes: Buffer.byteLength(body),
    }));
    const annex = ofAnnex && JSON.stringify(ofAnnex);
    const envelope = JSON.stringify({ ...fields, annex: annex && sha256(annex), bodies: digests });
    hash = sha256((previous ?? hash) + envelope);
    const salts = salt ? bodies.map(() => salt) : undefined;
    return { revision: header.first + at, hash, previous, envelope, annex, bodies, salts };
  });
  return jsonLines([{ ...header, hash }, ...lines]);
}
