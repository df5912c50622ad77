// Each call that a command or its job makes of the event log fails in turn, in each way that it can.

import { expect, test } from '@jest/globals';
import { answerAbout } from '../support/llm-stand-in.js';
import { times } from '../support/random/soak.js';
import { COMMANDS, LARGE, LEAK } from './simulation/commands.js';
import { expectEachJobEndsOnce, untilJobsRest } from './simulation/jobs.js';
import { inWorld } from './simulation/world.js';

/**
 * With an `outage`, the instance's later calls are refused too, so it cannot learn what happened.
 * A `keyless` command is sent once, since a key would hide a duplicate that the server itself made.
 */
const ON_READS = [{ fault: 'refused' }];
const ON_WRITES = [
  ...ON_READS,
  { fault: 'request lost', outage: true },
  { fault: 'reply lost', keyless: true },
  { fault: 'reply lost', outage: true },
  { fault: 'request late', outage: true },
  { fault: 'crash after' },
];
/** These leave the log as one of the above does, so only a soak tries them. */
const MORE_ON_READS = [{ fault: 'refused', outage: true }, { fault: 'crash before' }];
const MORE_ON_WRITES = [
  ...MORE_ON_READS,
  { fault: 'request lost' },
  { fault: 'reply lost' },
  { fault: 'request late' },
  { fault: 'request late', keyless: true },
];

const faultsOf = (method) =>
  ['append', 'truncate', 'overwrite'].includes(method)
    ? times(ON_WRITES, [...ON_WRITES, ...MORE_ON_WRITES])
    : times(ON_READS, [...ON_READS, ...MORE_ON_READS]);

/** All that a user can see of a session, but for its times and how often a worker had to try. */
async function outcomeIn(session) {
  const itemsOf = async (path) => (await session.send('GET', path)).json.items ?? [];
  const events = (await itemsOf('log'))
    .filter(({ type }) => !['JobClaimed', 'JobLeaseRenewed'].includes(type))
    .map(({ type, branch, actor, bodies }) => ({
      type,
      branch,
      actor,
      bodies:
        type === 'TranscriptImported'
          ? 'the report of its last try'
          : bodies.map(({ bytes }) => bytes),
    }));
  const branches = [];
  for (const { name } of await itemsOf('branches')) {
    const { head, state, messages } = await session.get('context', { ref: name });
    branches.push({ name, head, state, messages: JSON.stringify(messages).replace(LARGE, '…') });
  }
  return { events, branches };
}

/** One command, again and again on sessions that are alike. */
class Trials {
  count = 0;

  static async of(command, world) {
    world.model.respond = (call) => call.answer(answerAbout(call.prompt, 'in the end'));
    const [observer, victim] = [
      await world.start({ sweeps: false }),
      await world.start({ sweeps: false }),
    ];
    const survivor = await world.start();
    return Object.assign(new Trials(), { command, world, observer, victim, survivor });
  }

  async run({ step, fault, outage, keyless } = {}) {
    const { world, observer, survivor } = this;
    const session = observer.api.session(`session ${this.count++}`);
    const request = await this.command(session);
    const caller = keyless ? session.as('caller') : session.as('caller').keyed('once');
    const sendTo = ({ api }) => caller.on(api).send(...request);
    this.before ??= await outcomeIn(session);

    // Its sweeps would take a share of the steps.
    world.clock.pause(survivor);
    const steps = [];
    world.network.faultOf = ({ instance, method }) => {
      if (instance !== this.victim) return undefined;
      const at = steps.push(method) - 1;
      return at === step ? fault : outage && at > step ? 'refused' : undefined;
    };
    const first = await sendTo(this.victim);
    // For its job, and for a request that is late.
    await world.sleep(900);
    world.network.faultOf = () => undefined;
    const afterFirst = await outcomeIn(session);

    if (this.victim.isDead) this.victim = await world.start({ sweeps: false });
    const retries = keyless ? [] : [await sendTo(this.victim)];
    world.clock.resume(survivor);
    await untilJobsRest(world, session);
    if (!keyless) retries.push(await sendTo(survivor));
    return { session, request, steps, before: this.before, first, afterFirst, retries };
  }
}

/** These imports are several commands, and say so when they stop. */
const admitsAPart = ({ added, detail }) => added > 0 || /part of the bundle/.test(detail);

/** A bundle keeps no idempotency key, so each answer counts what that try has added. */
const repeatable = ({ text, json }) => (json.bundle ? { ...json, report: 0, bundle: 0 } : text);

async function check(world, trial, flawless) {
  const { session, request, before, first, afterFirst, retries } = trial;
  const { code = 'ok' } = first.json;
  expect(['ok', 'unavailable', 'outcome_unknown', 'no_answer']).toContain(code);
  if (code === 'unavailable' && !admitsAPart(first.json)) expect(afterFirst).toEqual(before);
  if (code === 'ok') expect(afterFirst).not.toEqual(before);

  const { revision, head } = flawless.first.json;
  const answers = code === 'ok' ? [first, ...retries] : retries;
  expect(answers[0]).toMatchObject({ status: 200, json: { revision, ...(head && { head }) } });
  for (const answer of answers) expect(repeatable(answer)).toEqual(repeatable(answers[0]));

  expect(await outcomeIn(session)).toEqual(flawless.afterFirst);
  expect((await session.get('verify')).ok).toBe(true);
  if (request[0] === 'DELETE' && request[1] === '') {
    await world.until('the text is gone from the log', () => !world.log.holds('large large'));
    // What a sweep has not finished of this purge would be among the next trial's steps.
    await world.sleep(3000);
  } else expectEachJobEndsOnce(await session.all('log'));
  if (request[1] === 'erasures') {
    expect(world.log.holds(LEAK)).toBe(false);
    await world.sleep(3000);
  }
  return code;
}

test.each(Object.entries(COMMANDS))('%s happens once, whichever step fails', (_, command) =>
  inWorld(async (world) => {
    const trials = await Trials.of(command, world);
    const flawless = await trials.run();
    const codes = new Set([await check(world, flawless, flawless)]);

    for (const [step, method] of flawless.steps.entries()) {
      for (const fault of faultsOf(method)) {
        try {
          const trial = await trials.run({ step, ...fault });
          expect(trial.steps[step]).toBe(method);
          codes.add(await check(world, trial, flawless));
        } catch (error) {
          error.message = `At step ${step} of ${flawless.steps.join(', ')}, with ${JSON.stringify(fault)}:\n${error.message}`;
          throw error;
        }
      }
    }
    expect([...codes]).toEqual(expect.arrayContaining(['ok', 'unavailable', 'no_answer']));
  }),
);
