import { z } from 'zod';
import { isWithheld } from '../data-rules.js';
import { hintAbout } from '../hints.js';
import { READS, serverTool, sessionTool, word } from '../tool.js';

/** Roughly the number of tokens that fit into one tool result. */
const RESUME_TOKENS = 4000;

export const getBriefing = sessionTool('get_briefing', {
  title: 'Get a briefing',
  description:
    'Gives what you need to go on from a checkpoint: its task, progress, blockers, decisions, files and next action. For one without notes, they are quoted from the conversation. It moves nothing.',
  annotations: READS,
  input: { checkpoint: word.describe('A name from list_checkpoints.') },
  async run({ checkpoint }, { session }) {
    const { entry, branch, entriesSince, text } = await session.briefing(checkpoint);
    const since = entriesSince > 0 ? ' Its branch has moved on since: diff shows how.' : '';
    return {
      says: `Here is the briefing. Files may have changed since it was saved.${since}${hintAbout(text)}`,
      data: { checkpoint, entry, branch, entriesSince, briefing: text },
    };
  },
});

export const resume = serverTool('resume', {
  title: 'Catch up on recent sessions',
  description:
    'Call this when you start without the memory of earlier work. Gives the most recently active sessions, each with a digest, the briefing of its latest checkpoint with notes, and its branches with unmerged work. It moves nothing.',
  annotations: READS,
  input: {
    prefix: z.string().optional().describe('Only keys that start so. A whole key finds that one.'),
    limit: z.int().min(1).max(20).default(3),
  },
  async run(query, { client, allowedDataRules }) {
    const { items: found, omitted } = await client.resume({
      ...query,
      fullWithin: 0,
      maxTokens: RESUME_TOKENS,
    });
    const items = found.filter((item) => !isWithheld(item, allowedDataRules));
    const withheld = found.length - items.length;
    const sessions = items.map(({ session, title, branch, activeAt, ...item }) => ({
      session,
      title: title ?? undefined,
      branch,
      activeAt,
      digest: item.digest,
      checkpoint: item.briefing?.name,
      briefing: item.briefing?.text,
      unmerged: item.unmerged.map((other) => other.branch),
    }));
    const rest = omitted.length > 0 ? ' Those in "omitted" did not fit: give one as prefix.' : '';
    const hint = hintAbout(...sessions.flatMap(({ digest, briefing }) => [digest, briefing]));
    const rules = withheld > 0 ? ` Data rules keep ${withheld} more from models.` : '';
    return {
      says: `Found ${items.length}, the latest first. read_context gives the messages themselves.${hint}${rest}${rules}`,
      data: { sessions, omitted },
    };
  },
});
