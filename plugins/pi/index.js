// pi loads this file. The extension's code is in the anabranch package, which commands.json names.

import { readFileSync } from 'node:fs';

export default async function (pi) {
  try {
    const { hook, code } = JSON.parse(
      readFileSync(new URL('commands.json', import.meta.url), 'utf8'),
    );
    const { register } = await import(new URL('extension/register.js', code).href);
    register(pi, hook);
  } catch {
    // pi refuses to start if an extension fails to load.
    const text =
      'Anabranch could not be loaded, so nothing is saved. If you have moved it, run "anabranch pi install" again.';
    pi.on('session_start', (_, { hasUI, ui }) =>
      hasUI ? ui.notify(text, 'warning') : console.error(text),
    );
  }
}
