import { InvalidArgumentError, type Command } from 'commander';
import { linesIn } from '#formats';
import { colors, plain, usageError } from '#terminal';
import { FAILED } from '../../failure.js';
import { bytesOf } from '../../input.js';
import { invokeOnSession, settingsOf } from '../../invocation.js';
import { printLines } from '../../output.js';

interface Verification {
  readonly ok: boolean;
  readonly revision: number;
  readonly hash: string | null;
  readonly problem: string | null;
  readonly session?: string;
}

function hashIn(text: string): string {
  if (/^[\da-f]{64}$/i.test(text.trim())) return text.trim().toLowerCase();
  throw new InvalidArgumentError('It must be all 64 hex digits of a hash.');
}

function report(result: Verification, json: boolean, more: readonly string[] = []): void {
  const { ok, revision, hash, problem, session } = result;
  if (!ok) process.exitCode = FAILED;
  const intact = session === undefined ? 'Intact' : `The bundle of ${plain(session)} is intact`;
  // `session` is set only for an exported bundle with an intact hash chain, so a failure then means a wrong --head hash.
  const fault = session === undefined ? 'damaged' : 'not vouched for';
  const lines = ok
    ? [`${intact} up to revision ${revision}, whose hash is ${hash ?? ''}.`, ...more]
    : [colors.red(`Revision ${revision} is ${fault}: ${problem ?? ''}.`)];
  printLines(json ? [JSON.stringify(result)] : lines);
}

const NO_HEAD_WARNING =
  'Anybody can make a chain that holds. To know that it is yours, give --head a hash that you kept.';

export function addVerifyCommand(program: Command): void {
  program
    .command('verify')
    .description(
      'check the hash chain and every body: of the session, or of a bundle without any store',
    )
    .argument('[file]', 'a bundle, or - for standard input')
    .option('--head <hash>', "what the hash of the bundle's last event must be", hashIn)
    .action(async (file: string | undefined, { head }: { head?: string }, command: Command) => {
      const { json = false } = settingsOf(command);
      if (file === undefined) {
        if (head !== undefined)
          throw usageError(
            '--head is for a bundle. Give its file, or pipe "anabranch export --format anabranch" to "anabranch verify -".',
          );
        await invokeOnSession(command, async (run, session) =>
          report(await session.verify(), json),
        );
        return;
      }
      const { verifyBundle } = await import('#session-store');
      const result = await verifyBundle(linesIn(bytesOf(file)), head);
      report(
        { hash: null, problem: null, ...result },
        json,
        head === undefined ? [colors.dim(NO_HEAD_WARNING)] : [],
      );
    });
}
