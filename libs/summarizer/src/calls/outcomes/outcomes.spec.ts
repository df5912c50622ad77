import { expect, test } from '@jest/globals';
import { ran, stepsOf, used } from '../../../../../test/support/steps.js';

test.each([
  ['Error: no such flight', true],
  ['\n\x1b[31mTypeError\x1b[0m: x is not a function', true],
  ['Traceback (most recent call last):', true],
  ['make: stopped, exit code 2', true],
  ['Process exited with code 137', true],
  ['{"output":"","metadata":{"exit_code":1}}', true],
  ['bash: pnpm: command not found', true],
  ["ENOENT: no such file or directory, open 'a'", true],
  ['MCP error -32603: refused', true],
  ['Uncaught TypeError: x', true],
  ['Failed: 2, Passed: 12', true],
  ['apply_patch verification failed: no such lines', true],
  ['The sandbox rejected this command.', true],
  ['HTTP/1.1 503 Service Unavailable', true],
  ['Wall time: 1 seconds\nOutput:\n[{"type":"text","text":"Error: no tab"}]', true],
  ['{"output":"Error: as expected","metadata":{"exit_code":0}}', false],
  ['Chunk ID: 1\nProcess exited with code 0\nOutput:\nexit code 2', false],
  ['this.showError(message);', false],
  ['Failed: 0, Passed: 12', false],
  ['Exit code: 0\nOutput:\nlog("exit code 2")', false],
  ['done, exit code 0', false],
  ['No errors found', false],
  ['error.log\nmain.ts', false],
  ['ErrorBoundary.tsx', false],
  [`${'a line\n'.repeat(100)}on exit code 1, retry${'\na line'.repeat(100)}`, false],
])('the result %j counts as a failure: %s', (output, failed) => {
  expect(stepsOf(ran('./work', output))[0].failed).toBe(failed);
});

test.each([
  ['send_sms', '{"ok":false}', true],
  ['send_sms', '{\n  "sid": 7,\n  "success": false\n}', true],
  ['send_sms', "{'success': False, 'reason': 'no credit', 'retry': None}", true],
  ['charge_card', '{"id":"ch_1","status":"DECLINED"}', true],
  ['charge_card', '{"content":[],"isError":true}', true],
  ['charge_card', '{"data":null,"errors":[{"message":"no"}]}', true],
  ['charge_card', '{"statusCode":429,"body":"slow down"}', true],
  ['get_order', '{"status":"error","message":"no such order"}', true],
  ['get_order', '{"status":"failed","reason":"the database is away"}', true],
  ['get_order', '{"error":{"code":5},"order_id":7}', true],
  ['get_order', '{"jsonrpc":"2.0","id":1,"error":{"code":-32601}}', true],
  ['get_order', '{"status":404,"title":"Not Found"}', true],
  ['read_file', '{"error":"no such file"}', true],
  ['get_order', '{"order_id":7,"status":"failed","error":"card expired"}', false],
  ['read_file', '{"ok":false,"name":"a fixture"}', false],
  ['send_sms', '{"ok":true,"result":{"ok":false,"error":"old"}}', false],
  ['send_sms', '{"error":null,"errors":[],"status":200}', false],
  ['cancel_order', '{"id":7,"status":"cancelled"}', false],
  ['list_jobs', '[{"status":"failed"}]', false],
])('%s with the result %j has failed: %s', (tool, output, failed) => {
  expect(stepsOf(used(tool, {}, output))[0].failed).toBe(failed);
});

test.each([
  [
    'Test Suites: 1 failed, 1 total\nTests:       3 failed, 9 passed, 12 total',
    'Tests: 3 failed, 9 passed, 12 total',
    true,
  ],
  [' Test Files  2 passed (2)\n      Tests  8 passed (8)', 'Tests 8 passed', false],
  ['===== 1 failed, 2 passed, 1 warning in 0.12s =====', '1 failed, 2 passed, 1 warning', true],
  ['===== 2 errors in 0.30s =====', '2 errors', true],
  ['4 passed, 1 xfailed in 61.02s (0:01:01)', '4 passed, 1 xfailed', false],
  ['Ran 42 tests in 0.1s\n\nOK (skipped=1)', 'Ran 42 tests: OK (skipped=1)', false],
  ['Ran 2 tests in 0.1s\n\nFAILED (errors=1)', 'Ran 2 tests: FAILED (errors=1)', true],
  [
    'test result: FAILED. 3 passed; 1 failed; 0 ignored; finished in 0.01s\ntest result: ok. 1 passed; 0 failed',
    'test result: FAILED. 3 passed; 1 failed; 0 ignored',
    true,
  ],
  ['ok  \tshop/cart\t0.01s\nFAIL\tshop/tax\t0.20s', 'Packages: 1 failed, 1 passed', true],
  ['  7 passing (20ms)\n  2 failing', '7 passing, 2 failing', true],
  ['ℹ tests 5\nℹ pass 4\nℹ fail 1', '4 passed, 1 failed', true],
  ['ok 1 - adds\nnot ok 2 - rounds\nnot ok 3 # TODO', 'Tests: 1 failed, 1 passed', true],
  ['9 examples, 1 failure, 2 pending', '9 examples, 1 failure, 2 pending', true],
  ['1 doctest, 12 tests, 0 failures', '1 doctest, 12 tests, 0 failures', false],
  [
    'Failed!  - Failed:     1, Passed:     9, Total:    10, Duration: 5 ms - A.dll',
    'Failed! - Failed: 1, Passed: 9, Total: 10',
    true,
  ],
  [
    '[ERROR] Tests run: 6, Failures: 0, Errors: 2, Skipped: 0',
    'Tests run: 6, Failures: 0, Errors: 2, Skipped: 0',
    true,
  ],
  ['14 tests completed, 2 failed', '14 tests completed, 2 failed', true],
  ['Tests: 5, Assertions: 9, Failures: 1.', 'Tests: 5, Assertions: 9, Failures: 1.', true],
  ['OK (5 tests, 9 assertions)', 'OK (5 tests, 9 assertions)', false],
  ['80% tests passed, 1 tests failed out of 5', '80% tests passed, 1 tests failed out of 5', true],
  ['Retrying after 3 failed logins', undefined, false],
  ['PASSED: 1200', undefined, false],
])('the output %j has the totals %j', (output, totals, failed) => {
  for (const messages of [ran('./all', output), ran('./all | tail', `Exit code 0\n${output}`)]) {
    const [step] = stepsOf(messages);
    expect([step.totals, step.failed]).toEqual([totals, failed]);
  }
});

test.each([
  ['tsc 2>&1 | head', 'src/a.ts(1,2): error TS2304: no x', true],
  ['cargo build || true', 'Compiling\nerror[E0425]: no x', true],
  ['curl -X POST localhost/pay', 'Exit code 0\n{"ok":false}', true],
  ['cat old.log | head', 'src/a.ts(1,2): error TS2304: no x', false],
  ['tail ci.log', 'Traceback (most recent call last):\n=== 3 failed in 1.0s ===', false],
  ['gh run view 7 --log', 'build: Process completed with exit code 1.', false],
  ['cat gone.log', 'cat: gone.log: No such file or directory', true],
  ['grep x a.ts', '(no output)\n\nCommand exited with code 1', true],
])('%s with the output %j has failed: %s', (command, output, failed) => {
  expect(stepsOf(ran(command, output))[0].failed).toBe(failed);
});

test("neither a file that was read nor a sub-agent's report is a failure", () => {
  const steps = stepsOf([
    ...used('read', { path: 'a.js' }, 'return { exitCode: 1 };'),
    ...used('Task', { prompt: 'Why?' }, 'It ends with exit code 2:\n3 failed, 1 passed'),
  ]);
  expect(steps.map(({ failed }) => failed)).toEqual([false, false]);
});
