// Runs the tools that a plugin gives its host's model. The model acts without the user, so it may read less than a command
// may: only its own session and those of its project, and none whose data rules keep it from this model.

import { z } from 'zod';
import {
  aroundOutcome,
  foundOutcome,
  readAround,
  resultText,
  type AroundOptions,
  type Outcome,
  type Search,
} from '#agent-tools';
import { AnabranchError } from '#client';
import { usageError } from '#terminal';
import type { Mirror } from '../mirror/mirror.js';
import { TOOLS, type ToolName } from '../plugin/tools.js';
import type { Reply, ToolCall } from '../protocol.js';
import { blockingRules, otherSessionsInProject, ownKey } from './scope.js';
import { searchIn, type Scope } from './search.js';

type SearchInput = Pick<Search, 'query' | 'role' | 'failed' | 'skip'> & { scope?: Scope };
type ReadInput = Omit<AroundOptions, 'ref'> & { session?: string };

const ADVICE = new Map([
  ['invalid_request', 'Correct the arguments, and call again.'],
  ['ref_not_found', 'Give an entry that a hit or a citation names.'],
]);

/** An error's message may quote stored names, so it goes into the result's data. */
export function failedCall(error: unknown): Reply {
  const code = error instanceof AnabranchError ? error.code : undefined;
  const advice = ADVICE.get(code ?? '') ?? 'Go on without this tool, and tell the user why.';
  const detail = error instanceof Error ? error.message : String(error);
  return { text: resultText({ says: `Failed. ${advice}`, data: { code, detail } }), failed: true };
}

async function checkOwnRules(mirror: Mirror): Promise<void> {
  if (!mirror.link) return;
  const rules = blockingRules(mirror, (await mirror.current().session.get()).dataRules);
  if (rules.length === 0) return;
  throw new AnabranchError(
    'forbidden',
    `The session's data rules keep its history from this model. The user can allow it with ANABRANCH_ALLOW_DATA_RULES=${rules.join(',')}.`,
  );
}

async function search(
  mirror: Mirror,
  { scope = 'branch', ...rest }: SearchInput,
): Promise<Outcome> {
  if (!mirror.link && scope !== 'project')
    return { says: 'This conversation is not stored, so it has no history.', data: { hits: [] } };
  await checkOwnRules(mirror);
  return foundOutcome(await searchIn(mirror, scope, rest), ownKey(mirror));
}

async function read(mirror: Mirror, { session: key, ...options }: ReadInput): Promise<Outcome> {
  if (key === undefined || key === ownKey(mirror)) {
    await checkOwnRules(mirror);
    const { session, head } = mirror.current();
    return aroundOutcome(await readAround(session, { ...options, ref: head }));
  }
  if (!(await otherSessionsInProject(mirror)).includes(key))
    throw usageError('That is not a session of this project that you may read.');
  return aroundOutcome(await readAround(mirror.client.session(key), options));
}

const RUN: Record<ToolName, (mirror: Mirror, input: never) => Promise<Outcome>> = {
  search,
  read_around: read,
};

/** Checks a call's arguments, and returns a function that runs it. */
export function toolIn({ name, input }: ToolCall): (mirror: Mirror) => Promise<Reply> {
  const tool = TOOLS.find((one) => one.name === name);
  if (!tool) throw usageError('There is no such tool.');
  // Some models send null for an argument that they do not use.
  const given = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
  const schema = z.fromJSONSchema(tool.inputSchema as unknown as z.core.JSONSchema.JSONSchema);
  const { data, error } = schema.safeParse(given);
  if (error) throw usageError(z.prettifyError(error));
  return async (mirror) => ({ text: resultText(await RUN[tool.name](mirror, data as never)) });
}
