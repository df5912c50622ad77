import { stripVTControlCharacters } from 'node:util';
import type { Context, Level } from './api.js';

/** In print and JSON mode pi shows no notices, and keeps standard output for the model's answer. */
export function show(context: Context, text: string, level: Level = 'info'): void {
  if (text === '') return;
  const safe = stripVTControlCharacters(text);
  if (context.hasUI) context.ui.notify(safe, level);
  else process.stderr.write(`${safe}\n`);
}
