// A host's model and approvals are stored in the branch's state, so restoring a checkpoint brings them back.

import type { Session, StatePatch } from '#client';
import { fieldsIn } from '#formats';
import type { Settings } from '../conversation.js';

export interface StoredSettings {
  readonly model?: string;
  /** The names of the approvals, sorted. */
  readonly approvals: readonly string[];
}

export const NO_SETTINGS: StoredSettings = { approvals: [] };

/** Applies the settings that the host has reported, and keeps the stored value of any that it has not. */
export function mergeSettings(stored: StoredSettings, reported: Settings): StoredSettings {
  return {
    model: reported.model ?? stored.model,
    approvals: reported.approvals?.map(({ name }) => name).sort() ?? stored.approvals,
  };
}

/** Converts settings to a state patch. The model goes into `data`, because each reply overwrites `state.model`. */
export const toStatePatch = ({ model, approvals }: StoredSettings, host: string): StatePatch => ({
  grants: approvals,
  ...(model !== undefined && { data: { hostModels: { [host]: model } } }),
});

/** Reads the model and approvals stored at a ref. There are none in the first turn or in an imported transcript. */
export async function settingsAt(
  session: Session,
  ref: string,
  host: string,
): Promise<{ entry: string; settings?: StoredSettings; lastReplyBy: string | undefined }> {
  const { head, stateChanges } = (await session.diff({ from: 'e0', to: ref, last: 1 })).to;
  const { data, grants, model } = Object.fromEntries(
    stateChanges.map(({ field, to }) => [field, to]),
  );
  const models = fieldsIn(fieldsIn(data).hostModels);
  const approvals = Array.isArray(grants) && grants.flatMap((name) => asText(name) ?? []);
  return {
    entry: head,
    settings: approvals ? { model: asText(models[host]), approvals } : undefined,
    lastReplyBy: asText(model),
  };
}

const asText = (value: unknown): string | undefined =>
  typeof value === 'string' ? value : undefined;
