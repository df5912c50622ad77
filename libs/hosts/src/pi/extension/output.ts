import { stripVTControlCharacters } from 'node:util';
import type { Context, Level } from './api.js';

/** Shows text to the user. In print and JSON mode it goes to stderr, since stdout is for the model's answer. */
export function show(context: Context, text: string, level: Level = 'info'): void {
  if (text === '') return;
  const safe = stripVTControlCharacters(text);
  if (context.hasUI) context.ui.notify(safe, level);
  else process.stderr.write(`${safe}\n`);
}
