import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { scratchFolder } from '../../../../test/support/folders.js';
import { LogFile } from '../kit/mirror/log-file.js';
import { waitForRow } from './lag.js';

test('it waits until the whole of a late line is on disk', async () => {
  const transcript = new LogFile(join(scratchFolder(), 'late.jsonl'));
  const pieces = ['', '{"parentUuid":"last"}\n', '{"uuid":"last"', ',"type":"assistant"}\n'];
  const whole = pieces.join('');
  const size = transcript.size.bind(transcript);
  jest.spyOn(transcript, 'size').mockImplementation(() => {
    appendFileSync(transcript.path, pieces.shift() ?? '');
    return size();
  });
  await waitForRow(transcript, 'last');
  expect(readFileSync(transcript.path, 'utf8')).toBe(whole);
});
