// Which files a tool call names. Tools have no common schema, so this goes by what most of them do.

import type { CallPart } from '#formats';
import { fieldsOf, SHELL_FIELD, stringsIn } from './calls.js';

export interface TouchedFile {
  readonly path: string;
  readonly changed: boolean;
}

const PATH_FIELD =
  /^(?:(?:target|source|notebook|new|old|relative|abs(?:olute)?)_?)?(?:file_?(?:path|name)?|path)s?$/i;
const CHANGES = /write|edit|create|patch|replace|insert|delete|remove|move|rename/i;
const PATCHED = /^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ b\/)(.+)$/gm;
/** In a command, only a word with a folder or a well-known ending is surely a file. */
const FILE_WORD =
  /^(?:[\w@~.-]*(?:\/[\w@.-]+)+\.[a-z]\w{0,7}|[\w.-]+\.(?:[cm]?[jt]sx?|py|rs|go|rb|java|kt|cs|c|h|cpp|php|sh|sql|md|txt|json|ya?ml|toml|ini|cfg|css|html|csv|log))$/;
/** Pieces of a script that look like files. */
const CODE = /^(?:s\/|console\.log$)/;
const LONGEST_PATH = 300;

/** It changes or removes the files that it names. */
const CHANGING_COMMAND = /^\s*(?:(?:git )?(?:rm|mv)|tee|touch|(?:sed|perl) (?:-\w+ )?-p?i)\b/;

function inCommand(command: string): TouchedFile[] {
  // What follows `<<` is the text of a script or a file, not arguments.
  const simpleCommands = (command.split('<<', 1)[0] ?? '').split(/&&|[;|\n]/);
  return simpleCommands.flatMap((simple) => {
    const words = simple.match(/>+|[^\s"'`&<>()=]+/g) ?? [];
    const changes = CHANGING_COMMAND.test(simple);
    return words.flatMap((path, at) =>
      path.length <= LONGEST_PATH && FILE_WORD.test(path) && !CODE.test(path)
        ? { path, changed: changes || (words[at - 1]?.startsWith('>') ?? false) }
        : [],
    );
  });
}

export function filesIn(call: CallPart): TouchedFile[] {
  const fields = Object.entries(fieldsOf(call));
  // An editor tool has its verb in `command`.
  const verb = fields.find(([field]) => field === 'command')?.[1];
  const changed = CHANGES.test(typeof verb === 'string' && /^\w+$/.test(verb) ? verb : call.name);
  return fields
    .flatMap(([field, value]) =>
      stringsIn(value).flatMap((text): TouchedFile[] => {
        if (PATH_FIELD.test(field)) return [{ path: text, changed }];
        const patched = Array.from(text.matchAll(PATCHED), ([, path = '']) => ({
          path,
          changed: true,
        }));
        return SHELL_FIELD.test(field) ? [...inCommand(text), ...patched] : patched;
      }),
    )
    .filter(
      ({ path }) =>
        /^[^\p{C}\u2028\u2029]+$/u.test(path) && path.length <= LONGEST_PATH && path !== '.',
    );
}

/** Tools name a file in full, and commands from the project's folder. Where that is clear, it is one file. */
export function withoutRepeats(files: ReadonlyMap<string, boolean>): TouchedFile[] {
  const fullPaths = new Map<string, string | undefined>();
  for (const path of files.keys()) {
    const folders = path.startsWith('/') ? path.split('/') : [];
    // A name without a folder could be anywhere.
    for (let at = 1; at < folders.length - 1; at++) {
      const end = folders.slice(at).join('/');
      if (files.has(end)) fullPaths.set(end, fullPaths.has(end) ? undefined : path);
    }
  }
  const distinct = new Map<string, boolean>();
  for (const [given, changed] of files) {
    const path = fullPaths.get(given) ?? given;
    distinct.set(path, changed || (distinct.get(path) ?? false));
  }
  return Array.from(distinct, ([path, changed]) => ({ path, changed }));
}
