// Finds the files that a patch changes. Reads unified diffs and the format of the `apply_patch` tool.

import { changed, deleted, type FileUse } from './file-use.js';

interface Section {
  path: string;
  isDeleted: boolean;
  readonly added: string[];
  readonly removed: string[];
}

const ENVELOPE = /^\*\*\* (Add File|Update File|Delete File|Move to): (.+)/;
const GIT_HEADER = /^diff --git "?a\/.{1,300} "?b\/([^"]+)/;

const pathIn = (header: string): string =>
  (header.slice(4).split('\t')[0] ?? '')
    .trim()
    .replace(/^"|"$/g, '')
    .replace(/^[ab]\//, '');

export const isPatch = (text: string): boolean =>
  /^(?:\*\*\* (?:Add|Update|Delete) File: |diff --git |--- .*\r?\n\+\+\+ )/m.test(text);

export function filesInPatch(patch: string): FileUse[] {
  const sections: Section[] = [];
  const begin = (path: string, isDeleted = false): void => {
    sections.push({ path: path.trim(), isDeleted, added: [], removed: [] });
  };
  const lines = patch.split(/\r?\n/);
  for (let at = 0; at < lines.length; at++) {
    const [line = '', next = ''] = lines.slice(at, at + 2);
    const section = sections.at(-1);
    const [, verb, named] = ENVELOPE.exec(line) ?? [];
    const inGit = GIT_HEADER.exec(line)?.[1];
    if (named) {
      if (section && verb === 'Move to') section.isDeleted = true;
      begin(named, verb === 'Delete File');
    } else if (inGit) begin(inGit);
    else if (line.startsWith('rename from '))
      sections.splice(-1, 0, { path: line.slice(12), isDeleted: true, added: [], removed: [] });
    else if (line.startsWith('--- ') && next.startsWith('+++ ')) {
      const isDeleted = pathIn(next) === '/dev/null';
      const path = pathIn(isDeleted ? line : next);
      if (section?.path === path) section.isDeleted = isDeleted;
      else begin(path, isDeleted);
      at++;
    } else if (section && line.startsWith('deleted file mode')) section.isDeleted = true;
    else if (line.startsWith('+')) section?.added.push(line.slice(1));
    else if (line.startsWith('-')) section?.removed.push(line.slice(1));
  }
  return sections.map(({ path, isDeleted, added, removed }) =>
    isDeleted ? deleted(path) : changed(path, added.join('\n'), removed.join('\n')),
  );
}
