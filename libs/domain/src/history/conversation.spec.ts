import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import {
  appending,
  changesSince,
  Given,
  newMessage,
  newSummary,
} from '../../../../test/support/decisions.js';
import { pi } from '../../../../test/support/log-lines.js';
import { contextOf, requestCompaction } from '../index.js';
import { entryAfter, isInConversation, lastShared, newestInConversation } from './conversation.js';
import { cutKeeping } from './cut.js';

/** For each line, how far back its parent is. Most follow the line before. */
const trees = fc.array(fc.oneof({ weight: 3, arbitrary: fc.constant(0) }, fc.nat(12)), {
  minLength: 1,
  maxLength: 40,
  size: 'max',
});

test('a log with any rewinds has the conversation that its parents spell', () => {
  fc.assert(
    fc.property(trees, fc.nat(40), (steps, keepTokens) => {
      const given = new Given();
      const chains = [[]];
      const versions = [0];
      for (const [at, back] of steps.entries()) {
        const parent = Math.max(0, at - back);
        const line = pi.user(`e${at + 1}`, parent === 0 ? null : `e${parent}`);
        given.when(appending([], { format: 'pi', messages: [newMessage(line, undefined, 'pi')] }));
        chains.push([...chains[parent], line.id]);
        versions.push(given.session.last.revision);
      }

      const { head, session } = given;
      const chain = chains.at(-1);
      const idsOf = (messages) => messages.map(({ entry }) => entry.id);
      for (const [at, entry] of [...session.entries].entries()) {
        const shared = chains[at].filter((id) => chain.includes(id));
        expect(idsOf(contextOf(entry))).toEqual(chains[at]);
        expect(isInConversation(entry, head)).toBe(at === 0 || chain.includes(entry.id));
        expect(lastShared(entry, head).id).toBe(shared.at(-1) ?? 'e0');
        const { keep, messages } = changesSince(session, versions[at]);
        expect([keep, idsOf(messages)]).toEqual([shared.length, chain.slice(shared.length)]);
      }
      for (const [at, id] of ['e0', ...chain].entries()) {
        const found = newestInConversation(head, ({ path }) => path.shownMessages <= at);
        expect([found.id, entryAfter(found, head)?.id]).toEqual([id, chain[at]]);
      }

      const tokensAfter = (at) =>
        contextOf(head)
          .slice(at)
          .reduce((sum, { message }) => sum + message.tokens, 0);
      const cuts = ['e0', ...chain].slice(0, keepTokens > 0 ? -1 : undefined);
      const wanted = cuts.find((_, at) => tokensAfter(at) <= keepTokens) ?? cuts.at(-1);
      expect(cutKeeping(head, keepTokens).id).toBe(wanted);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('what has changed since a version makes the whole context, through rewinds and compactions', () => {
  const compactions = fc.array(fc.tuple(fc.nat(39), fc.nat(30)), { minLength: 1, maxLength: 3 });
  let keptThroughRewinds = 0;
  const holds = (steps, keepTokensByStep) => {
    const given = new Given();
    const moves = [];
    const isCompactedAt = new Map(keepTokensByStep.map(([at, keep]) => [at % steps.length, keep]));
    const done = () => moves.push([given.session.last.revision, given.head]);
    for (const [at, back] of steps.entries()) {
      const line = pi.user(`l${at + 1}`, at > back ? `l${at - back}` : null);
      given.when(appending([], { format: 'pi', messages: [newMessage(line, undefined, 'pi')] }));
      done();
      if (given.head.resumes && given.head.path.compacted) keptThroughRewinds++;
      const keepTokens = isCompactedAt.get(at);
      if (keepTokens === undefined || cutKeeping(given.head, keepTokens).id === 'e0') continue;
      if (given.head.path.compacted) continue;
      const summary = { given: newSummary('So far.') };
      given.when((change) => requestCompaction(change, { ...summary, keepTokens }));
      done();
    }
    for (const [version, head] of moves) {
      const { keep, messages } = changesSince(given.session, version);
      const held = contextOf(head);
      expect(keep).toBeLessThanOrEqual(held.length);
      const places = (placed) => placed.map(({ entry, message }) => [entry.id, message.body]);
      expect(places([...held.slice(0, keep), ...messages])).toEqual(places(contextOf(given.head)));
    }
  };
  fc.assert(fc.property(trees, compactions, holds), { seed: 1, numRuns: 300 });
  expect(keptThroughRewinds).toBeGreaterThan(20);
});
