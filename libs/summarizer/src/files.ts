// Which files a tool call names. Tools have no common schema, so this goes by what most of them do.

import { isFields, type CallPart } from '#formats';

export interface TouchedFile {
  readonly path: string;
  readonly changed: boolean;
}

const PATH_FIELD =
  /^(?:(?:target|source|notebook|new|old|relative|abs(?:olute)?)_?)?(?:file_?(?:path|name)?|path)s?$/i;
const SHELL_FIELD = /^(?:command|cmd|script)$/i;
const CHANGES = /write|edit|create|patch|replace|insert|delete|remove|move|rename/i;
const PATCHED = /^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ b\/)(.+)$/gm;
/** In a command, only a word with a folder or a well-known ending is surely a file. */
const FILE_WORD =
  /^(?:[\w@~.-]*(?:\/[\w@.-]+)+\.[a-z]\w{0,7}|[\w.-]+\.(?:[cm]?[jt]sx?|py|rs|go|rb|java|kt|cs|c|h|cpp|php|sh|sql|md|txt|json|ya?ml|toml|ini|cfg|css|html|csv|log))$/;
const LONGEST_PATH = 300;

const stringsIn = (value: unknown): string[] =>
  [value].flat().filter((item) => typeof item === 'string');

function inCommand(command: string): TouchedFile[] {
  // What follows `<<` is the text of a script or a file, not arguments.
  const words = (command.split('<<', 1)[0] ?? '').match(/>+|[^\s"'`;|&<>()=]+/g) ?? [];
  return words.flatMap((path, at) =>
    path.length <= LONGEST_PATH && FILE_WORD.test(path)
      ? { path, changed: words[at - 1]?.startsWith('>') ?? false }
      : [],
  );
}

function fieldsOf(input: string): [name: string, value: unknown][] {
  try {
    const parsed: unknown = JSON.parse(input);
    return isFields(parsed) ? Object.entries(parsed) : [];
  } catch {
    // A free-form tool takes a patch or a script as it is, and a model can write broken JSON.
    return [['input', input]];
  }
}

export function filesIn({ name, input }: CallPart): TouchedFile[] {
  const fields = fieldsOf(input);
  // An editor tool has its verb in `command`.
  const verb = fields.find(([field]) => field === 'command')?.[1];
  const changed = CHANGES.test(typeof verb === 'string' && /^\w+$/.test(verb) ? verb : name);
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
