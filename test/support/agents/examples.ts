import { expect } from '@jest/globals';
import { inCheckout, scratchFolder } from '../folders.js';
import { startProcess } from '../servers/processes.js';

/** Runs a program of `examples/`, expects it to succeed, and returns its output. */
export async function runExample(name, variables) {
  const home = scratchFolder();
  const env = { PATH: process.env.PATH, HOME: home, ...variables };
  const { ended, output } = startProcess(process.execPath, [inCheckout(`examples/${name}`)], {
    env,
    cwd: home,
  });
  expect({ code: await ended, stderr: output.stderr }).toMatchObject({ code: 0 });
  return output.stdout;
}
