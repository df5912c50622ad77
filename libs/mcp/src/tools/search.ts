import { z } from 'zod';
import {
  aroundOutcome,
  findHits,
  foundOutcome,
  MAX_HITS,
  MAX_NEIGHBOURS,
  MAX_SKIPPED,
  readAround,
} from '#agent-tools';
import { AnabranchError, type SearchHit } from '#client';
import { isWithheld, refusalByDataRules } from '../data-rules.js';
import { entryField, READS, serverTool, sessionTool, word } from '../tool.js';

export const search = serverTool('search', {
  title: 'Search conversations',
  description:
    'Finds words in stored messages, tool calls, results, summaries and notes, the best hits first. A search of a branch also reaches the original messages that a summary has replaced, so use it when a summary lacks a detail.',
  annotations: READS,
  input: {
    query: word.describe(
      'A hit has all of these words. Use a few distinctive ones, such as a name, a path or part of an error. "Quotes" make a phrase, and * after the start of a word matches any ending.',
    ),
    scope: z
      .enum(['branch', 'session', 'all'])
      .optional()
      .describe(
        'One branch, every branch of a session, or all sessions. By default "branch", or "all" if there is no session.',
      ),
    session: word.optional().describe('A key. The default session if absent.'),
    ref: word.optional().describe('The branch or other ref. The default branch if absent.'),
    prefix: word.optional().describe('With the scope "all": only keys that start so.'),
    role: z.enum(['system', 'user', 'assistant', 'tool']).optional(),
    failed: z.boolean().optional().describe('If true, only the results of failed tool calls.'),
    limit: z.int().min(1).max(MAX_HITS).optional(),
    skip: z.int().min(0).max(MAX_SKIPPED).optional().describe('The "next" of the page before.'),
  },
  async run({ scope: given, session: named, ref, ...query }, host) {
    const { client, allowedDataRules } = host;
    const key = named ?? host.session;
    const isAcross = key === undefined || query.prefix !== undefined;
    const scope = given ?? (isAcross ? 'all' : 'branch');
    const isAllowed = (hit: SearchHit): boolean => !isWithheld(hit, allowedDataRules);
    const refusal = (detail: string): Error => new AnabranchError('invalid_request', detail);
    if (ref !== undefined && scope !== 'branch')
      throw refusal('"ref" needs a session, and the scope "branch".');
    if (scope === 'all') {
      if (named !== undefined) throw refusal('Leave out "session" to search all sessions.');
      return foundOutcome(await findHits(client, { ...query, isAllowed }));
    }

    if (key === undefined) throw refusal(`The scope "${scope}" needs a session.`);
    const session = client.session(key);
    const refused = await refusalByDataRules(session, allowedDataRules);
    if (refused) return refused;
    const usual = key === host.session ? host.branch : undefined;
    const path = scope === 'branch' ? (ref ?? usual ?? (await session.status()).branch) : undefined;
    const found = await findHits(client, { ...query, session: key, ref: path, isAllowed });
    const { says, data } = foundOutcome(found, key);
    return { says, data: { session: key, ref: path, ...data } };
  },
});

const neighbours = z.int().min(0).max(MAX_NEIGHBOURS).optional();

export const readAroundEntry = sessionTool('read_around', {
  title: 'Read around an entry',
  description:
    'Opens a search hit, or an entry that a summary cites, such as [e12]. Gives its text, and the messages before and after it, also if they were compacted, merged or left behind by a restore.',
  annotations: READS,
  input: {
    entry: entryField,
    before: neighbours.describe('How many earlier messages to show. The default is 2.'),
    after: neighbours.describe('How many later messages to show. The default is 2.'),
    find: word.optional().describe('Words, such as your query. A long entry is shown from there.'),
    offset: z.int().min(0).optional().describe('To read on in a long entry: its "next".'),
    ref: word
      .optional()
      .describe('The branch to follow if several have the entry. The default branch if absent.'),
  },
  run: async ({ ref, ...options }, { session, usualBranch }) =>
    aroundOutcome(await readAround(session, { ...options, ref: ref ?? usualBranch })),
});
