import { AUTOSAVE } from '#domain';
import { plain } from '#terminal';
import type { Mirror } from './mirror.js';

export async function autosave(mirror: Mirror): Promise<void> {
  if (mirror.isInSync) await mirror.autoCheckpoint(AUTOSAVE + mirror.current().fence.branch);
}

/**
 * Saves an automatic checkpoint when the context fills the share of the model's window that the session's policy sets. The
 * server cannot detect that itself, because a transcript lacks much of what the model is sent, such as tool definitions.
 */
export async function autosaveIfFull(mirror: Mirror): Promise<void> {
  const { contextWindow, usedTokens = 0 } = mirror.settings;
  if (contextWindow === undefined || !mirror.isInSync) return;
  const { session, fence } = mirror.current();
  const [{ policy }, { tokens }] = await Promise.all([session.get(), session.branch(fence.branch)]);
  const share = Math.max(usedTokens, tokens) / contextWindow;
  const isFull = policy.autosaveAt !== null && share >= policy.autosaveAt;
  if (isFull === (mirror.link?.isFull ?? false)) return;
  if (isFull) {
    await autosave(mirror);
    const name = plain(AUTOSAVE + fence.branch);
    mirror.notices.push(
      `The context is ${Math.floor(share * 100)}% full. Saved checkpoint ${name}.`,
    );
  }
  await mirror.updateLink({ isFull });
}
