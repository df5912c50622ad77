import type { FileWarning } from './noted-files.js';
import { colors, plain } from './text.js';

/** Renders Markdown from the server. Users' text is always indented there, so it is never taken for a heading. */
export const renderMarkdown = (text: string): string[] =>
  text.split('\n').map((line) => {
    const safe = plain(line.replaceAll('\t', '    '));
    return line.startsWith('#') ? colors.bold(safe) : safe;
  });

const PROBLEMS: Record<FileWarning['problem'], string> = {
  missing: 'is missing',
  changed: 'has changed since the checkpoint',
  unreadable: 'cannot be read',
};

export const renderFileWarning = ({ path, problem }: FileWarning): string =>
  `${plain(path)} ${PROBLEMS[problem]}.`;
