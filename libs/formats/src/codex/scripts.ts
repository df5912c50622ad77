// Reads Codex's code mode, in which the model writes a script that calls other tools and prints its own output.

import { fieldsIn, stringIn } from '../core/fields.js';
import type { Scripts } from '../core/scripts.js';
import { textOf, type CommandOutput } from '../core/view.js';
import { jsonIn } from '../json/lenient.js';
import { callsInSource } from './script-calls.js';

const HEADER =
  /^Script (completed|failed|terminated|running with cell ID (\S+))\n(?:Wall time.*\n)?Output:\n?/;
const ERROR = /^Script error:\n/m;

/** Parses printed text as command results, bare or wrapped by `Promise.allSettled`. Undefined if it is not. */
function commandResultsIn(printed: string): CommandOutput[] | undefined {
  const results = [/^[[{]/.test(printed) && jsonIn(printed)]
    .flat()
    .map((item) => fieldsIn(fieldsIn(item).value ?? item));
  const outputs = results.flatMap(
    ({ output: text, exit_code: code, session_id: session }): CommandOutput[] => {
      if (typeof text !== 'string') return [];
      if (typeof code === 'number') return [{ text, exitCode: code }];
      return typeof session === 'number' ? [{ text, running: String(session) }] : [];
    },
  );
  return outputs.length > 0 && outputs.length === results.length ? outputs : undefined;
}

function printedIn(block: string): CommandOutput[] {
  const lines = block.startsWith('{"chunk_id":') ? block.trim().split(/\n+/) : [block];
  return lines.flatMap((text) => commandResultsIn(text) ?? { text });
}

export const scripts: Scripts = {
  callsIn({ name, input }) {
    if (name !== 'exec') return undefined;
    // With an API that has no free-text calls, the source is in the `input` field of a JSON object.
    const json = jsonIn(input);
    const source = json === undefined ? input : stringIn(fieldsIn(json).input);
    return source === undefined ? undefined : callsInSource(source);
  },

  outputIn(result) {
    const [first = '', ...others] = result.map((part) => textOf([part]));
    const [header, state, running] = HEADER.exec(first) ?? [];
    if (header === undefined) return undefined;
    const blocks =
      first === header ? others : [first.slice(header.length).replace(/^\n+/, ''), ...others];
    if (state === 'terminated')
      return { printed: blocks.flatMap(printedIn), error: 'Script terminated' };
    if (state !== 'failed') return { printed: blocks.flatMap(printedIn), running };
    const last = blocks.pop() ?? '';
    const at = Math.max(0, last.search(ERROR));
    const before = at === 0 ? blocks : [...blocks, last.slice(0, at)];
    return { printed: before.flatMap(printedIn), error: last.slice(at).replace(ERROR, '') };
  },

  awaitedBy({ name, input }) {
    const { cell_id: cell } = fieldsIn(name === 'wait' && jsonIn(input));
    return typeof cell === 'number' ? String(cell) : stringIn(cell);
  },
};
