// A caller's own summary that gets the ledger, and what a job reports of its checks and its cost.

import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { startLlmStandIn } from '../../support/llm-stand-in.js';
import { overHttp } from '../../support/mcp.js';
import { assistant, call, calls, result, user } from '../../support/messages.js';

const PROSE = 'The export times out because the proxy drops the connection to the mirror.';
const REFUSAL = "I'm sorry, but I can't help with that.";
const DEAD_END = 'npm run export';

let llm, deployment, server;
beforeAll(async () => {
  llm = await startLlmStandIn();
  deployment = new Deployment({ ...llm.settings(), LLM_CONCURRENCY: 1 });
  server = await deployment.serve();
});
beforeEach(() => llm.reset());
afterAll(() => llm.close());

async function forked() {
  const session = server.api.session();
  await session.append([user('Find out why the nightly export fails.')]);
  await session.fork('side');
  const work = [
    call('a', 'bash', { command: DEAD_END }),
    result('a', 'Error: connect ETIMEDOUT mirror:443'),
    call('b', 'bash', { command: 'curl mirror' }),
    result('b', 'Error: the proxy dropped the connection'),
    assistant('The proxy drops the connection to the mirror, so the export times out.'),
  ];
  await session.append(work, { branch: 'side' });
  return session;
}

const withLedger = { summary: PROSE, addLedger: true };
const timesIn = (text, part) => text.split(part).length - 1;
const cli = (session, ...args) =>
  deployment.run(['session', 'merge', 'side', '--url', server.url, '-s', session.key, ...args]);

describe('addLedger', () => {
  test('appends the ledger to the text as it was given, and asks no model', async () => {
    const session = await forked();
    const text = `  ${REFUSAL} See [e1] and nowhere.txt.`;
    const job = await session.merge(['side'], { summary: text, addLedger: true });
    expect(job).toMatchObject({ status: 'done', summarizer: 'caller', usage: null, checks: null });
    expect(job.summary.slice(0, text.length)).toBe(text);
    expect(job.summary).toContain(DEAD_END);
    expect(await session.contents()).toContain(job.summary);
    expect(llm.calls).toEqual([]);
  });

  test('keeps the text out of the events', async () => {
    const session = await forked();
    expect((await session.merge(['side'], { summary: PROSE, preview: true })).summary).toBe(PROSE);
    await session.merge(['side'], withLedger);
    expect(JSON.stringify(await session.all('log'))).not.toContain('proxy');
  });

  test('gives an edited preview no second ledger', async () => {
    const session = await forked();
    const preview = await session.merge(['side'], { ...withLedger, preview: true });
    const summary = `Edited. ${preview.summary}`;
    const job = await session.merge(preview.sources, { summary, addLedger: true });
    expect(job.summary).toMatch(/^Edited\./);
    expect(timesIn(job.summary, DEAD_END)).toBe(timesIn(preview.summary, DEAD_END));
  });

  test('does not wait for the model to finish other jobs', async () => {
    const slow = await forked();
    const { id } = await slow.post('merges', { sources: ['side'] });
    await llm.nextCall();
    expect((await (await forked()).merge(['side'], withLedger)).status).toBe('done');
    await slow.post(`jobs/${id}/cancel`);
  });

  test('writes the ledger again for what is left, if another merge overtakes it', async () => {
    const session = await forked();
    await session.append([calls('open')]);
    await session.merge(['e3'], { strategy: 'verbatim' });
    const waiting = await session.merge(['side'], withLedger);
    expect(waiting).toMatchObject({ status: 'waiting', summary: expect.stringMatching(DEAD_END) });
    await session.append([result('open')]);
    const job = await session.settled(waiting.id);
    expect(job).toMatchObject({ status: 'done', attempts: 2, covers: ['e4', 'e5', 'e6'] });
    expect(job.summary).toContain('curl mirror');
    expect(job.summary).not.toContain(DEAD_END);
  });

  test('covers opaque messages, as any summary of your own does', async () => {
    const session = server.api.session();
    await session.append([user('Start.')]);
    await session.fork('side');
    await session.append([{ any: 'json' }], { branch: 'side', format: 'opaque' });
    expect(await session.merge(['side'], withLedger)).toMatchObject({
      status: 'done',
      covers: ['e2'],
      summary: PROSE,
    });
  });

  test.each([{ addLedger: true }, { checkSummary: true }, { ...withLedger, strategy: 'verbatim' }])(
    '%j is refused',
    async (fields) => {
      const refusal = await (
        await forked()
      ).refusal('POST', 'merges', { sources: ['side'], ...fields });
      expect(refusal.code).toBe('invalid_request');
    },
  );

  test("is what MCP's merge does with the agent's summary, and it shows what landed", async () => {
    const session = await forked();
    const { succeed } = await overHttp(server.url, { query: { session: session.key } });
    const { status, summary } = await succeed('merge', { sources: ['side'], summary: PROSE });
    expect([status, summary]).toEqual(['done', expect.stringContaining(DEAD_END)]);
    expect(await session.contents()).toContain(summary);
  });

  test('is --add-ledger on the command line', async () => {
    const { code, stdout } = await cli(await forked(), '--summary', PROSE, '--add-ledger');
    expect([code, stdout]).toEqual([0, expect.stringContaining(DEAD_END)]);
  });
});

describe('checkSummary', () => {
  test('lands a good summary with the ledger', async () => {
    const job = await (await forked()).merge(['side'], { summary: PROSE, checkSummary: true });
    expect(job).toMatchObject({ status: 'done', checks: { rejected: [], removedClaims: 0 } });
    expect(job.summary).toContain(PROSE);
    expect(job.summary).toContain(DEAD_END);
  });

  test('fails the job of a bad one, and moves nothing', async () => {
    const job = await (await forked()).merge(['side'], { summary: REFUSAL, checkSummary: true });
    expect(job).toMatchObject({ status: 'failed', head: 'e1', checks: { rejected: ['refusal'] } });
    expect(llm.calls).toEqual([]);
  });

  test('is --check-summary on the command line, which says what the checks did', async () => {
    const { code, stdout } = await cli(await forked(), '--summary', REFUSAL, '--check-summary');
    expect(code).toBeGreaterThan(0);
    expect(stdout).toContain('The checks rejected an answer because it was a refusal.');
  });
});

describe("a model's job", () => {
  test('gives the model the task from before the fork', async () => {
    llm.respond = (one) => one.answer(PROSE);
    await (await forked()).merge(['side']);
    expect(llm.calls[0].prompt).toContain('Find out why the nightly export fails.');
  });

  test('that fails reports its model, its usage and its checks', async () => {
    llm.respond = (one) => one.answer(REFUSAL);
    const session = await forked();
    const job = await session.merge(['side']);
    expect(job).toMatchObject({
      status: 'failed',
      model: 'stand-in',
      usage: { calls: llm.calls.length },
      checks: { rejected: llm.calls.map(() => 'refusal') },
    });
    expect(JSON.stringify(await session.all('log'))).not.toContain('sorry');

    const { call: tool } = await overHttp(server.url, { query: { session: session.key } });
    expect((await tool('check_merge', { job: job.id })).data.checks).toContain('was a refusal');
    expect((await cli(session, '--summarize')).stdout).toMatch(/^The model read \d/m);
  });

  test('that is overtaken adds up the usage of its attempts', async () => {
    const session = await forked();
    const { id } = await session.post('merges', { sources: ['side'] });
    const first = await llm.nextCall();
    await session.merge(['e3'], { strategy: 'verbatim' });
    first.answer(PROSE, { read: 5000 });
    (await llm.nextCall()).answer(PROSE, { read: 4000 });
    expect(await session.settled(id)).toMatchObject({
      status: 'done',
      attempts: 2,
      usage: { calls: 2, inputTokens: 9000 },
    });
  });
});
