import { expect, test } from '@jest/globals';
import { viewOf } from '#formats';
import { calls, range, result } from '../../../test/support/messages.js';
import { ExtractiveSummarizer } from './extractive-summarizer.js';

function summarize(messages) {
  const viewed = messages.map((message, at) => ({
    ...viewOf('openai-chat', message),
    entry: `e${at + 1}`,
  }));
  return new ExtractiveSummarizer().summarize({ threads: [{ branch: 'b', messages: viewed }] });
}

test.each([
  ['Error: no such flight', true],
  ['Traceback (most recent call last):', true],
  ['make: stopped, exit code 2', true],
  ['done, exit code 0', false],
  ['No errors found', false],
])('the result %j counts as a failure: %s', async (output, failed) => {
  const summary = await summarize([calls('a'), result('a', output)]);
  expect(summary.includes('What failed:')).toBe(failed);
  expect(summary).toContain(`${output} [e2]`);
});

test('the end of a long error is kept, since that is where its cause is', async () => {
  const output = `Traceback (most recent call last):\n${'  a frame\n'.repeat(500)}KeyError: 'id'`;
  expect(await summarize([calls('a'), result('a', output)])).toContain("KeyError: 'id' [e2]");
});

test('a long branch gives a short summary, which says how much it leaves out', async () => {
  const summary = await summarize(
    range(1000).flatMap((at) => [calls('a'), result('a', `Error ${at}`)]),
  );
  expect(summary).toMatch(/Error 0 \[e2\]\n- \(980 more\)[^]*Error 999 \[e2000\]/);
  expect(summary.length).toBeLessThan(2000);
});
