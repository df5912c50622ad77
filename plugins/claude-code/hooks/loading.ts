// Makes Claude Code continue in a transcript that a command has written, with the model that was in use there.

import type { EngineInterface } from 'claude-code';
import { messageOf } from './requests.ts';

export const loading = { isSwapping: false, isChoosingModel: false };

/** Returns the shell command that resumes the transcript, for when Claude Code cannot swap the conversation. */
export function resumeCommand(id: string, model: string | undefined): string {
  const quoted = /^[\w.:/@-]+$/.test(model ?? '') ? model : `'${model?.replaceAll("'", `'\\''`)}'`;
  return `claude --resume ${id}${model === undefined ? '' : ` --model ${quoted}`}`;
}

/** Runs `/model`, and then restores the settings file, where `/model` saves its choice as the new default. */
async function chooseModel($: EngineInterface, model: string | undefined): Promise<void> {
  if (model === undefined || model === (await $.session.model())) return;
  const file = $.plugin.root.replace(/skills[/\\][^/\\]+$/, 'settings.json');
  const settings = (await $.fs.exists(file)) ? await $.fs.read(file) : '{}\n';
  loading.isChoosingModel = true;
  try {
    await $.command.run({ command: 'model', args: model });
  } finally {
    loading.isChoosingModel = false;
    await $.fs.write(file, settings);
  }
}

/** Loads the transcript and selects the model. Returns a line for the user if either has failed. */
export async function load(
  $: EngineInterface,
  id: string,
  model: string | undefined,
): Promise<string[]> {
  // The model is chosen first, so that the lines of `/model` stay out of the new conversation.
  await chooseModel($, model).catch(() => undefined);
  const chosen = await $.session.model();
  loading.isSwapping = true;
  const refusal = await $.session.load({ id }).then(({ skip }) => skip, messageOf);
  loading.isSwapping = false;
  if (refusal !== undefined)
    return [`Claude Code did not load it (${refusal}). Run: ${resumeCommand(id, model)}`];

  // Claude Code may have gone back to the model of the transcript's last reply.
  if (chosen !== (await $.session.model())) await chooseModel($, model).catch(() => undefined);
  const now = await $.session.model();
  if (model === undefined || now === model) return [];
  return [`Claude Code did not change to ${model}, so the model is still ${now}.`];
}
