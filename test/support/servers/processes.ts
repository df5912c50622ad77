import { spawn } from 'node:child_process';
import { once } from 'node:events';

const running = new Set();

/** Starts a process and collects its output. The process is killed when the test file has finished. */
export function startProcess(command, args, options = {}) {
  const child = spawn(command, args, options);
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  // A child that refuses its arguments exits without reading its input.
  child.stdin.on('error', () => undefined);

  const started = {
    child,
    output,
    ended: once(child, 'close').then(([code]) => code),
    hasEnded: () => child.exitCode !== null || child.signalCode !== null,
    end(signal) {
      child.kill(signal);
      return started.ended;
    },
  };
  running.add(started);
  return started;
}

export async function killProcesses() {
  await Promise.allSettled([...running].map((started) => started.end('SIGKILL')));
  running.clear();
}
