import { randomUUID } from 'node:crypto';

export const record = (header, payload = '') => ({
  id: randomUUID(),
  type: 'Noted',
  header,
  payload: Buffer.from(payload),
});

/** Returns each record of a stream as `revision header payload`, with a dot for each zero byte. */
export async function contentsOf(log, stream) {
  const heads = await log.read(stream, 0, 10_000);
  const payloads = await log.fetch(
    stream,
    heads.map(({ revision }) => revision),
  );
  const textAt = (at) => Buffer.from(payloads[at].payload).toString().replaceAll('\0', '.');
  return heads.map(({ revision, header }, at) => `${revision} ${header} ${textAt(at)}`.trim());
}

/** Reads the feed of the streams `s-…` to its end. `between` runs after each page. */
export async function drain(
  log,
  { cursor = undefined, limit = 100, between = async () => {} } = {},
) {
  const seen = [];
  for (let page = { cursor }; ; await between()) {
    page = await log.feed('s-', page.cursor, limit);
    if (page.records.length > limit) throw new Error('A page is over its limit');
    seen.push(
      ...page.records.map(({ stream, revision, header }) => `${stream}@${revision} ${header}`),
    );
    if (page.atEnd) return { seen, cursor: page.cursor };
  }
}
