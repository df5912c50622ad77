// Finds the files named in a tool's arguments. Tools share no schema, so this follows common field names.

import { isFields, type Fields } from '#formats';
import { stringsIn } from '../arguments.js';
import { changed, deleted, type FileUse } from './file-use.js';
import { filesInPatch, isPatch } from './patches.js';

const PATH_FIELD =
  /^(?:(?:target|source|notebook|new|old|relative|abs(?:olute)?)_?)?(?:file_?(?:path|name)?|path)s?$/i;
const NEW_TEXT =
  /^(?:new_?(?:str(?:ing)?|text|content|source)|(?:file_?|insert_?)?(?:text|contents?)|code_?edit|replace(?:ment)?)$/i;
const OLD_TEXT = /^(?:old_?(?:str(?:ing)?|text|content)|search|find)$/i;
const PATCH_FIELD = /^(?:input|diff|patch(?:_?text)?)$/i;
const CHANGES =
  /^(?:write|(?:multi)?edit|create|save|append|patch|diff|replace|insert|update|move|rename)$/;
const DELETES = /^(?:delete|remove)$/;
/** Matches the markers of the SEARCH/REPLACE blocks that Cline and its forks use for edits. */
const BLOCK_MARK = /^(?:[<-]{3,} SEARCH|={3,}|[>+]{3,} REPLACE)\r?$/m;

const stringsAt = (fields: Fields, name: RegExp): string[] =>
  Object.entries(fields).flatMap(([key, value]) => (name.test(key) ? stringsIn(value) : []));

function textsIn(fields: Fields): [written: string, replaced: string] {
  const edits = [fields, ...Object.values(fields).flat().filter(isFields)];
  const [diff = ''] = stringsAt(fields, PATCH_FIELD);
  const blocks = diff.split(BLOCK_MARK).map((block) => block.replace(/^\n|\n$/g, ''));
  const lines = blocks.length > 1 ? [] : diff.split('\n');
  const side = (name: RegExp, place: number, sign: string): string =>
    [
      ...edits.flatMap((edit) => stringsAt(edit, name)),
      ...blocks.filter((_, at) => at % 3 === place),
      ...lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1)),
    ].join('\n');
  return [side(NEW_TEXT, 2, '+'), side(OLD_TEXT, 1, '-')];
}

/** Returns the files that a tool call reads, changes or deletes. `words` are the words of the tool's name or subcommand. */
export function filesOfTool(words: readonly string[], fields: Fields): FileUse[] {
  const paths = stringsAt(fields, PATH_FIELD);
  const changes = words.some((word) => CHANGES.test(word));
  const patch = changes ? stringsAt(fields, PATCH_FIELD).find(isPatch) : undefined;
  if (patch !== undefined) return filesInPatch(patch);
  // A `path` alone does not mean an edit: HTTP requests and review comments have one too.
  const isAboutFiles =
    words.length === 1 ||
    words.some((word) =>
      /^(?:files?|edit|patch|diff|replace|insert|notebook|directory)$/.test(word),
    );
  if (isAboutFiles && words.some((word) => DELETES.test(word))) return paths.map(deleted);
  if (!changes || !isAboutFiles) return paths.map((path) => ({ path }));
  const texts = textsIn(fields);
  return paths.map((path) => changed(path, ...texts));
}
