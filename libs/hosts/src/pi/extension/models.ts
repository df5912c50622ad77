// A model is stored in the form that `pi --model` takes: PROVIDER/ID, plus `:LEVEL` for a reasoning model.

import type { Context, Model, Pi } from './api.js';

const nameOf = ({ provider, id }: Model): string => `${provider}/${id}`;

export function selectedModel(pi: Pi, { model }: Context): string | undefined {
  return model && nameOf(model) + (model.reasoning ? `:${pi.getThinkingLevel()}` : '');
}

/** Tries the whole name first, because an id may contain a colon. An imported session has only the model's id. */
function modelNamed(name: string, models: Model[]): { model?: Model; level?: string } {
  const whole = models.find((one) => nameOf(one) === name || one.id === name);
  if (whole) return { model: whole };
  const [, start, level] = /^(.*):(\w+)$/.exec(name) ?? [];
  return { model: models.find((one) => nameOf(one) === start), level };
}

/** Selects the model and its thinking level. Returns false if pi cannot use that model. */
export async function selectModel(pi: Pi, context: Context, name: string): Promise<boolean> {
  const { model: present, modelRegistry } = context;
  const models = [...(present ? [present] : []), ...modelRegistry.getAvailable()];
  const { model, level } = modelNamed(name, models);
  if (!model || (model !== present && !(await pi.setModel(model).catch(() => false)))) return false;
  if (level !== undefined) pi.setThinkingLevel(level);
  return true;
}

/** Sends one prompt to the conversation's model, without the conversation's messages and without tools. */
export async function complete({ model, modelRegistry }: Context, prompt: string): Promise<string> {
  if (!model) throw new Error('no model is selected');
  const messages = [{ role: 'user' as const, content: prompt, timestamp: Date.now() }];
  const { content, stopReason, errorMessage } = await modelRegistry
    .streamSimple(model, { messages })
    .result();
  if (stopReason !== 'stop') throw new Error(errorMessage ?? `it stopped with "${stopReason}"`);
  return content.map(({ text = '' }) => text).join('');
}
