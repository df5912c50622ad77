// Classifies a shell command by what it does (read, edit, run, check or action), judging only from its words.

import { wordSet } from '../../collections.js';
import { commandsIn, operandsOf, type Command } from './commands.js';

/** What a shell command can do, from least to most significant. `StepKind` explains each value. */
const EFFECTS = ['read', 'edit', 'run', 'check', 'action'] as const;
export type Effect = (typeof EFFECTS)[number];

export const mainEffect = (effects: readonly Effect[]): Effect =>
  EFFECTS.findLast((effect) => effects.includes(effect)) ?? 'read';

const READERS =
  wordSet(`cat bat nl head tail less more ls dir tree find fd grep egrep fgrep rg ag ack
  sed awk cut tr sort uniq wc diff cmp comm jq yq xxd od strings file stat du df pwd cd pushd popd echo
  printf which whereis type command whoami id uname hostname date printenv ps pgrep lsof ss netstat free
  true false test [ [[ : for case read set unset export source . exit sleep wait basename dirname
  realpath readlink column paste seq rev tac zcat md5sum sha256sum man journalctl dig nslookup ping
  Get-Content Get-ChildItem Select-String Select-Object
  open goto scroll_up scroll_down search_dir search_file find_file`);
const EDITORS = wordSet(`rm rmdir unlink mv cp touch mkdir ln chmod chown tee patch truncate ed
  apply_patch applypatch`);
const CHECKERS =
  wordSet(`pytest py.test unittest tox nox jest vitest mocha ava rspec phpunit pest ctest
  prove bats tsc tsgo vue-tsc biome mypy pyright ruff flake8 rubocop
  shellcheck phpstan py_compile compileall gcc g++ clang clang++ javac rustc cmake ninja
  xcodebuild hyperfine`);
/** Build tools that run tasks by name, and that build when given no task. */
const BUILDERS = wordSet('make gradle gradlew mvn mvnw bazel sbt');
const ACTION_PROGRAMS = wordSet(`scp rsync sendmail mail reboot shutdown useradd createdb dropdb
  ansible-playbook`);
const DATABASES = wordSet('psql mysql mariadb sqlite3 duckdb mongosh mongo redis-cli');
const PACKAGE_MANAGERS =
  /^(?:npm|pnpm|yarn|bun|pip[\d.x]*|uv|poetry|conda|mamba|cargo|go|gem|bundle|composer|apt(?:-get)?|apk|dnf|yum|brew)$/;
const INSTALLS = wordSet('i ci add get remove update upgrade sync require link');
/** Command-line tools whose subcommands act on something outside the working folder. */
const SERVICES =
  wordSet(`gh glab docker docker-compose podman kubectl helm terraform tofu pulumi aws gcloud
  az systemctl service fly flyctl heroku vercel wrangler stripe alembic`);
const SERVICE_CHANGES =
  wordSet(`create delete rm rmi remove apply destroy merge close reopen comment edit
  review up down start stop restart kill scale set put update upgrade downgrade patch cp mv sync send
  enable disable cancel rerun terminate undo`);
const ACTION_WORDS = wordSet(
  'install uninstall deploy publish release migrate rollback seed push upload',
);
const CHECK_WORDS =
  wordSet(`test tests runtests unittest spec e2e lint check typecheck tsc build compile vet
  clippy bench benchmark verify credo dialyzer nextest precommit jest vitest pytest eslint`);
const READ_WORDS = wordSet(
  'list ls show view status logs log get describe info inspect ps diff freeze search checks',
);

const GIT_READS =
  wordSet(`status diff log show blame grep ls-files ls-tree ls-remote rev-parse rev-list
  describe shortlog reflog cat-file merge-base check-ignore show-ref for-each-ref`);
const GIT_EDITS = wordSet('apply restore rm mv clean');
const GIT_LISTINGS = wordSet('branch tag remote config worktree');
const SQL_WRITE =
  /\b(?:insert\s+into|update\s+\S{1,200}\s+set|delete\s+from|(?:drop|alter|create)\s+(?:unique\s+)?(?:table|index|database|schema|view|user|role)|truncate\s+\w|flush(?:all|db)|(?:insert|update|delete)(?:One|Many))/i;

export const HTTP_CLIENTS = /^(?:curl|wget|https?)$/;

export const writesSql = (text: string): boolean => SQL_WRITE.test(text);

export const editsInPlace = ({ program, args }: Command): boolean =>
  /^(?:g?sed|perl)$/.test(program) && args.some((arg) => /^(?:-[0nprsEz]*i|--in-place)/.test(arg));

/** Returns the subcommand of `git` and its arguments, skipping git's global options. */
export function gitArguments(args: readonly string[]): string[] {
  let at = 0;
  while (args[at]?.startsWith('-')) at += /^-[cC]$/.test(args[at] ?? '') ? 2 : 1;
  return args.slice(at);
}

function effectOfGit(args: readonly string[]): Effect {
  const [verb = 'status', ...rest] = gitArguments(args);
  const operands = operandsOf(rest);
  if (GIT_READS.has(verb) || /^(?:list|show|get-url)$/.test(operands[0] ?? '')) return 'read';
  if (GIT_LISTINGS.has(verb)) {
    const lists = rest.some((arg) => /^(?:-l|--list|--get|--contains|--merged)/.test(arg));
    return lists || operands.length <= (verb === 'config' ? 1 : 0) ? 'read' : 'action';
  }
  const restores = rest.includes('--') || operands.some((arg) => /\.[a-z]*$/.test(arg));
  if (GIT_EDITS.has(verb) || (verb === 'checkout' && restores)) return 'edit';
  return /^(?:add|fetch|bisect)$/.test(verb) ? 'run' : 'action';
}

function sendsData(args: readonly string[]): boolean {
  const options = args.join(' ');
  const method =
    /(?:^| )(?:-[a-zA-Z]{0,4}X ?|--(?:request|method)[ =]|(?=[A-Z]+ ))(GET|HEAD|POST|PUT|PATCH|DELETE)\b/i.exec(
      options,
    )?.[1];
  if (method) return !/^(?:GET|HEAD)$/i.test(method);
  return (
    !args.includes('-G') &&
    args.some((arg) =>
      /^(?:-[dFT]$|--(?:data|json|form|upload-file|post-|field|raw-field))/.test(arg),
    )
  );
}

/** Matches an argument that may name a subcommand, task or script. Other arguments are treated as data. */
const NAME = /^[\w:-]+$|^\S+\.(?:sh|py|[cm]?[jt]s|rb|php)$/;

/** Guesses what a command does from the names of its program, script and subcommands, as in `npm run db:migrate`. */
function effectByName({ program, args }: Command): Effect {
  const operands = operandsOf(args).slice(0, 3);
  const names = [program, ...operands.filter((arg) => NAME.test(arg))];
  const isService = SERVICES.has(program);
  for (const [at, name] of names.entries()) {
    const baseName = name.slice(name.lastIndexOf('/') + 1);
    const words = baseName.toLowerCase().split(/[-_:.]/);
    const has = (set: ReadonlySet<string>): boolean => words.some((word) => set.has(word));
    // In `gh release list`, `release` is a noun and the verb comes next, so the next word is checked too.
    const serviceReads = isService && (has(READ_WORDS) || READ_WORDS.has(names[at + 1] ?? ''));
    if (at > 0 && (READ_WORDS.has(name) || serviceReads)) return 'read';
    if (at === 1 && PACKAGE_MANAGERS.test(program) && INSTALLS.has(name)) return 'action';
    if (isService && has(SERVICE_CHANGES)) return 'action';
    if (has(CHECK_WORDS)) return 'check';
    if (has(ACTION_WORDS)) return 'action';
  }
  return BUILDERS.has(program) && (program !== 'make' || names.length === 1) ? 'check' : 'run';
}

function effectOfProgram(command: Command): Effect {
  const { program, args, input = '' } = command;
  if (editsInPlace(command) || EDITORS.has(program)) return 'edit';
  if (program === 'find' && args.some((arg) => /^(?:-delete|-i|rm)$/.test(arg))) return 'edit';
  if (program === '' || READERS.has(program) || /^--(?:help|version)$/.test(args.at(-1) ?? ''))
    return 'read';
  // `git` may be the first argument of a wrapper program.
  if (program === 'git' || args[0] === 'git')
    return effectOfGit(program === 'git' ? args : args.slice(1));
  if (program === 'ssh') {
    const remote = commandsIn(args.at(-1) ?? '').filter((inner) => inner.program !== 'ssh');
    return mainEffect(remote.map(effectOfProgram));
  }
  if (HTTP_CLIENTS.test(program) || (program === 'gh' && args[0] === 'api'))
    return sendsData(args) || (program === 'gh' && args.includes('-f')) ? 'action' : 'read';
  if (DATABASES.has(program)) {
    if (writesSql(`${args.join(' ')} ${input}`)) return 'action';
    return command.inputFile !== undefined || args.includes('-f') ? 'action' : 'read';
  }
  const hasCheckFlag = args.some((arg) => /^--(?:test|check)$/.test(arg));
  if (CHECKERS.has(program) || program.endsWith('lint') || hasCheckFlag) return 'check';
  const effect = ACTION_PROGRAMS.has(program) ? 'action' : effectByName(command);
  return effect === 'action' && args.some((arg) => arg.startsWith('--dry-run')) ? 'run' : effect;
}

export function effectOf(command: Command): Effect {
  const writes = command.outputs.some((path) => !path.startsWith('/dev/'));
  return mainEffect([effectOfProgram(command), writes ? 'edit' : 'read']);
}
