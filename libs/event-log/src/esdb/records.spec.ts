import { expect, test } from '@jest/globals';
import { toEvent, toRecord } from './records.js';

test('a record is laid out as storage format 1 has it', () => {
  const record = { header: 'é\n', payload: Buffer.from([0, 255]) };
  const data = Buffer.from('00000003c3a90a00ff', 'hex');
  expect(toEvent(record).data).toEqual(data);
  expect(toRecord({ revision: 7n, data })).toMatchObject({ revision: 7, ...record });
});
