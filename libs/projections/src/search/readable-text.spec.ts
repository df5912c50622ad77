import { expect, test } from '@jest/globals';
import { result } from '../../../../test/support/messages.js';
import { readBody } from './readable-text.js';

const read = (value, format) => readBody(Buffer.from(value), format).text;

test.each([
  ['out: {"m":"line\\nwombat"}', 'out: {"m":"line\nwombat"}'],
  ['{"a":"caf\\u00e9"}\n{"b":["x","y\\tz"]}', '{"a":"café"}\n{"b":["x","y\tz"]}'],
  ['{"cut": "one\\ntwo', '{"cut": "one\ntwo'],
  [JSON.stringify({ out: JSON.stringify({ m: 'a\nb' }) }), 'out: {"m":"a\nb"}'],
  ['open ["C:\\new"] and "src\\new"', 'open ["C:\\new"] and "src\\new"'],
  ['log {"p":"C:\\\\new"}', 'log {"p":"C:\\new"}'],
  ['{"v":1.10,"s":"a:1.0,\\"2","n":[-1e3]}', 'v: 1.10 s: a:1.0,"2 n: -1e3'],
  ['{"ok":null}', 'ok: null'],
  ['{"signature":"verify_token"}', 'signature: verify_token'],
  ['{"signature":"EqQBCkYIBxgCKkB3x9Zk1mQpLr7w==","a":1}', 'a: 1'],
])('the result %j reads %j', (output, text) => {
  expect(read(JSON.stringify(result('c', output)), 'openai-chat')).toBe(text);
});

test('notes keep their numbers as they were written', () => {
  expect(read('{"v":1.10,"id":12345678901234567891}', null)).toBe('1.10\n12345678901234567891');
});

test('so do arguments that are an object in the message', () => {
  const call = '{"type":"tool_use","id":"a","name":"pin","input":{"v":1.10}}';
  expect(read(`{"role":"assistant","content":[${call}]}`, 'anthropic')).toBe('pin v: 1.10');
});
