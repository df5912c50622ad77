#!/usr/bin/env node
import { fileError } from '#terminal';
import { reportFailure } from './failure.js';
import { program } from './program.js';

function fail(error: unknown): void {
  process.exitCode = reportFailure(error, program.opts<{ json?: true }>().json ?? false);
}

// A reader such as `head` may stop early. That is no failure, and no reason to leave a write half done.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
process.stdout.once('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(fileError('write', 'standard output', error));
});

await program.parseAsync().catch(fail);
