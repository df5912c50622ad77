// Records each message that OpenClaw sends as a side effect (`Effect`) in the store. This file runs in the hook process.

import { join } from 'node:path';
import type { Session } from '#client';
import type { Fields } from '#formats';
import { hasCode, pagesOf } from '#terminal';
import { ignoring } from '../../kit/errors.js';
import type { Hook } from '../../kit/hook.js';
import { requestIn } from '../../kit/protocol.js';
import { JsonFolder } from '../../kit/state/json-folder.js';
import {
  effectSchema,
  questionSchema,
  type Answer,
  type EffectRef,
  type Fence,
  type NewSend,
  type Outcome,
  type Payload,
  type Question,
} from './protocol.js';

const LEASE_SECONDS = 120;
const STALE = { isStale: true };

/** Answers a plugin's request about an outgoing message. Returns undefined for any other request. */
export function respondToSend(input: Fields, hook: Hook): Promise<Answer> | undefined {
  if (input.send === undefined) return undefined;
  return new SendEffects(input, hook).answer(questionSchema.parse(input.send));
}

/** A `catch` handler for when a message's side-effect record is already finished or gone, so a retry would not help. */
const ignoreSettled = ignoring(
  'effect_conflict',
  'effect_not_claimable',
  'effect_not_found',
  'session_not_found',
);

async function wasRestoredSince(session: Session, branch: string, time: number): Promise<boolean> {
  for (let cursor: string | undefined; ;) {
    const { items, next } = await session.moves(branch, { cursor });
    const recent = items.filter((move) => Date.parse(move.time) > time);
    if (recent.some(({ kind }) => kind === 'restore')) return true;
    if (!next || recent.length < items.length) return false;
    cursor = next;
  }
}

/** Returns the fence for the branch's present epoch, or undefined if anything but erasures has started an epoch since. */
async function renewed(session: Session, fence: Fence): Promise<Fence | undefined> {
  let ifEpoch: number | undefined;
  for await (const { items } of pagesOf({}, (page) => session.moves(fence.branch, page))) {
    for (const { kind, version, epoch } of items) {
      ifEpoch ??= epoch;
      if (epoch === fence.ifEpoch) return { ...fence, ifEpoch };
      if (version === epoch && kind !== 'erasure') return undefined;
    }
  }
  return undefined;
}

class SendEffects {
  /** Maps each message in OpenClaw's retry queue to its side-effect record. On disk, as that queue survives a restart. */
  private readonly waiting: JsonFolder<EffectRef>;

  constructor(
    private readonly input: Fields,
    private readonly hook: Hook,
  ) {
    this.waiting = new JsonFolder(join(hook.folder, 'sends'), effectSchema);
  }

  async answer(question: Question): Promise<Answer> {
    switch (question.step) {
      case 'fence': {
        // Return the branch and its epoch, unless the chat has diverged from it: the reply will then go to a new branch.
        const { fence, isInSync } = await this.position();
        return isInSync ? { fence } : {};
      }
      case 'check': {
        const { fence } = question;
        const session = await this.session(fence.key);
        const { epoch } = await session.branch(fence.branch);
        return { isStale: epoch !== fence.ifEpoch && !(await renewed(session, fence)) };
      }
      case 'queue':
        return this.queue(question);
      case 'claim':
        await this.claim(question.effect);
        return {};
      case 'cancel':
        await this.cancel(question.effect).catch(ignoreSettled);
        return {};
      case 'report':
        await this.report(question.effect, question.outcome).catch(ignoreSettled);
        return {};
      case 'watch':
        return this.watch(question.delivery, question);
      case 'forget':
        await this.forget(question.delivery, question.outcome);
        return {};
    }
  }

  private async session(key: string): Promise<Session> {
    return (await this.hook.store.connect()).session(key);
  }

  /** Syncs the chat, and returns its branch and epoch. `previousBranch` is the branch of this session that it was on before. */
  private position(): Promise<{ fence?: Fence; previousBranch?: string; isInSync?: boolean }> {
    return this.hook.withMirror(requestIn(this.input, this.hook.host.name), (mirror) => {
      if (!mirror.link) return Promise.resolve({});
      const { key, previous } = mirror.link;
      const fence = { key, ...mirror.current().fence };
      const previousBranch = previous?.key === key ? previous.branch : undefined;
      return Promise.resolve({ fence, previousBranch, isInSync: mirror.isInSync });
    });
  }

  private async queue({ fence, ageMs, payload }: NewSend): Promise<Answer> {
    if (fence) return this.queueAt(fence, payload);
    const askedAt = performance.now();
    const { fence: now, previousBranch } = await this.position();
    if (!now) return {};
    const session = await this.session(now.key);
    const age = ageMs + performance.now() - askedAt;
    const { queuedAt, ...answer } = await this.queueAt(now, payload);
    if (!answer.effect || queuedAt === undefined) return answer;
    // Look for a restore since the agent's run began. Both times are on the server's clock, so clock skew is harmless.
    const branches = previousBranch === undefined ? [now.branch] : [now.branch, previousBranch];
    for (const branch of branches) {
      if (!(await wasRestoredSince(session, branch, queuedAt - age))) continue;
      await this.cancel(answer.effect).catch(() => undefined);
      return STALE;
    }
    return answer;
  }

  private async queueAt(fence: Fence, payload: Payload): Promise<Answer & { queuedAt?: number }> {
    const { key, ...target } = fence;
    const session = await this.session(key);
    try {
      const { id, queued } = await session.queueEffect('send', { payload, ...target });
      return { effect: { key, id }, fence, queuedAt: Date.parse(queued.time) };
    } catch (error) {
      if (!hasCode(error, 'stale_write', 'branch_archived')) throw error;
      // An erasure undoes no turn, so the turn's reply must still go out.
      const later = await renewed(session, fence);
      return later && later.ifEpoch !== fence.ifEpoch ? this.queueAt(later, payload) : STALE;
    }
  }

  private async claim({ key, id }: EffectRef): Promise<void> {
    await (await this.session(key)).claimEffect(id, { leaseSeconds: LEASE_SECONDS });
  }

  /** Closes the side-effect record of a blocked message: cancels it or, if it is already claimed, marks it as failed. */
  private async cancel(effect: EffectRef): Promise<void> {
    const session = await this.session(effect.key);
    const { status } = await session.effect(effect.id);
    if (status === 'queued') await session.cancelEffect(effect.id);
    else if (status === 'claimed') await session.completeEffect(effect.id, { failed: true });
  }

  private async report({ key, id }: EffectRef, { failed, messageId }: Outcome): Promise<void> {
    const result = messageId === undefined ? undefined : { messageId };
    await (await this.session(key)).completeEffect(id, { failed, result });
  }

  /** Records a message that awaits a retry as a queued side effect. Later calls say whether a restore has cancelled it. */
  private async watch(delivery: string, send: NewSend): Promise<Answer> {
    const effect = await this.waiting.get(delivery);
    if (!effect) {
      // If the store is down, the message is not recorded, and OpenClaw may still send it.
      const answer = await this.queue(send).catch((): Answer => ({}));
      if (answer.effect) await this.waiting.set(delivery, answer.effect);
      return answer;
    }
    try {
      const { status } = await (await this.session(effect.key)).effect(effect.id);
      return { effect, isStale: status !== 'queued' };
    } catch (error) {
      if (hasCode(error, 'session_not_found', 'effect_not_found')) return STALE;
      throw error;
    }
  }

  /** Records the outcome of a message that has left OpenClaw's retry queue. Without one, its status becomes `unknown`. */
  private async forget(delivery: string, outcome: Outcome | undefined): Promise<void> {
    const effect = await this.waiting.get(delivery);
    if (!effect) return;
    await this.claim(effect).catch(ignoreSettled);
    if (outcome) await this.report(effect, outcome).catch(ignoreSettled);
    await this.waiting.delete(delivery);
  }
}
