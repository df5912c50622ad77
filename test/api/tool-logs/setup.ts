// For the tests of how a tool's log becomes a conversation. Importing this gives a test file a server.

import { beforeAll, expect } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { jsonLines } from '../../support/log-lines.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

export async function imported(lines) {
  const session = api.session();
  return { session, ...(await session.post('import', jsonLines(lines))) };
}

/** A log means the same whether it is imported whole or appended a line at a time. */
export const check =
  (format) =>
  async (_, lines, said, notes = []) => {
    const { session, report, ...answer } = await imported(lines);
    expect(answer.format).toBe(format);
    expect(await session.said()).toEqual(said);
    expect(report.notes.map(({ line, kind }) => `${line} ${kind}`)).toEqual(notes);
    expect(String(await session.file())).toBe(jsonLines(lines));

    const mirror = api.session();
    for (const line of lines) await mirror.append([line], { format });
    const [first, second] = await Promise.all([session, mirror].map((one) => one.get('context')));
    for (const field of ['entries', 'tokens', 'state', 'openToolCalls'])
      expect(second[field]).toEqual(first[field]);
  };
