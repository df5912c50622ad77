import type { Command } from 'commander';
import type { GivenTokenSettings, Scope } from '#access';
import { usageError } from '#terminal';
import { collect } from '../../options.js';
import { printLines } from '../../output.js';

interface Options extends GivenTokenSettings {
  readonly actor?: string;
  readonly session?: string;
  readonly scope: string[];
  readonly branch?: string;
  readonly ttl: string;
  readonly json?: true;
}

async function create(options: Options): Promise<void> {
  const { actor, session, branch, ttl } = options;
  const { SCOPES, signToken, tokenSettings } = await import('#access');
  const { checkName, checkSessionKey, durationMs, isPrintable, LIMITS } = await import('#domain');

  const settings = tokenSettings(options);
  if (!settings?.secret)
    throw usageError(
      "Set ANABRANCH_AUTH_SECRET to the server's secret: a token is signed with it.",
    );
  if (actor === undefined || !isPrintable(actor, LIMITS.nameLength))
    throw usageError(
      `Whose token? Give --actor NAME, of 1 to ${LIMITS.nameLength} characters without control characters.`,
    );
  if (session === undefined)
    throw usageError(
      "Which sessions may it reach? Give --session KEY, --session 'PREFIX*', or --session '*' for all.",
    );
  checkSessionKey(session);
  if (branch !== undefined) checkName(branch);

  const asked = options.scope.flatMap((words) => words.split(/[\s,]+/)).filter(Boolean);
  const scopes = SCOPES.filter((scope) => asked.includes(scope));
  if (asked.length === 0 || asked.some((word) => !scopes.includes(word as Scope)))
    throw usageError(`--scope must be some of ${SCOPES.join(', ')}, with commas between.`);
  if (!(durationMs(ttl) >= 1000))
    throw usageError(
      '--ttl must be a time from one second to 100 years, such as 90s, 30m, 1h or 7d.',
    );

  // Round up, because a JWT's expiry is in whole seconds.
  const expiresAt = new Date(Math.ceil((Date.now() + durationMs(ttl)) / 1000) * 1000);
  const claims = { actor, scopes, session, branch, expiresAt };
  const token = await signToken(claims, { ...settings, secret: settings.secret });
  printLines([options.json ? JSON.stringify({ token, ...claims, branch: branch ?? null }) : token]);
}

export function addTokenCommand(program: Command): void {
  program
    .command('token')
    .description('make tokens')
    .command('create')
    .summary('print a token')
    .description(
      "print a token for --actor that reaches --session, which may be KEY or 'PREFIX*'; needs ANABRANCH_AUTH_SECRET, and no server",
    )
    .requiredOption(
      '--scope <scopes>',
      'of read, write, approve, admin and monitor, with commas between',
      collect,
    )
    .option('-b, --branch <name>', 'only this branch')
    .option('--ttl <time>', 'how long it lasts', '1h')
    .action((_: object, command: Command) => create(command.optsWithGlobals<Options>()));
}
