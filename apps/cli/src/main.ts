#!/usr/bin/env node
import { reportFailure } from './failure.js';
import { program } from './program.js';

// A reader such as `head` may stop early. That is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

await program.parseAsync().catch((error: unknown) => {
  process.exitCode = reportFailure(error, program.opts<{ json?: true }>().json ?? false);
});
