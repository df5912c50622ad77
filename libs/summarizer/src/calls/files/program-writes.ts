// Finds the files that an inline Python, JavaScript or Ruby program writes. Only paths in string literals are found.

import { changed, type FileUse } from './file-use.js';

/** Matches a comment or a string literal. The closing quote is optional, which keeps the scan linear. */
const LITERAL =
  /#.*|(?:\b([rbfRBF]{1,2}))?(?:"""([^]*?)(?:"""|$)|'''([^]*?)(?:'''|$)|"([^"\\\n]*(?:\\[^][^"\\\n]*)*)"?|'([^'\\\n]*(?:\\[^][^'\\\n]*)*)'?|`([^`]*)`?)/g;
/** Matches a variable or a string. Before matching, each string literal is replaced by `§` and its index. */
const VALUE = String.raw`(§\d+|[\w.[\]]{1,80})`;
const ASSIGNED = new RegExp(
  String.raw`\b(\w{1,80}) ?= ?(?:(?:pathlib\.)?Path\(|\(\s{0,80})?${VALUE}`,
  'g',
);
const OPENED = new RegExp(String.raw`\bopen\(${VALUE}, ?(?:mode=)?(§\d+)`, 'g');
const WRITTEN = [
  String.raw`\b(?:(?:write|append)File(?:Sync)?|File\.write)\(${VALUE}`,
  String.raw`(?:\bPath\(|(?<![\w.§]))${VALUE}\)?\.write_(?:text|bytes)\(`,
  String.raw`\b(?:input|FileInput)\(${VALUE}, ?inplace`,
].map((pattern) => new RegExp(pattern, 'g'));
const REPLACED = new RegExp(
  String.raw`\.(?:replace(?:All)?|g?sub)\(\s{0,80}${VALUE},\s{0,80}${VALUE}`,
  'g',
);
const LOOKS_LIKE_A_FILE = /^[\w@./~-]{1,300}\.[a-z]\w{0,7}$/i;
const LONGEST_PROGRAM = 200_000;
const MAX_FILES = 50;

const unescaped = (text: string): string =>
  text.replace(/\\([n'"\\])/g, (_, character: string) => (character === 'n' ? '\n' : character));

/** Returns the files that the source text `program` writes when it is run with the command-line arguments `args`. */
export function filesWrittenBy(program: string, args: readonly string[] = []): FileUse[] {
  if (!/open\(|write|inplace/.test(program)) return [];
  const strings: string[] = [];
  const code = program
    .slice(0, LONGEST_PROGRAM)
    .replace(LITERAL, (whole, prefix: string | undefined, ...groups: unknown[]) => {
      const text = groups.slice(0, 5).find((group) => typeof group === 'string');
      if (whole.startsWith('#') || text === undefined) return '';
      return `§${strings.push(/r/i.test(prefix ?? '') ? text : unescaped(text)) - 1}`;
    });

  // A variable may be assigned several times, as in a program that edits one file after another.
  const assigned = new Map<string, string[]>();
  for (const [, name = '', value = ''] of code.matchAll(ASSIGNED))
    if (value.startsWith('§') && (assigned.get(name)?.length ?? 0) < MAX_FILES)
      assigned.set(name, [...(assigned.get(name) ?? []), value]);
  const valuesOf = (value = ''): string[] =>
    (value.startsWith('§') ? [value] : (assigned.get(value) ?? [])).flatMap(
      (one) => strings[Number(one.slice(1))] ?? [],
    );
  const allValuesOf = (values: readonly (string | undefined)[]): string[] => [
    ...new Set([...new Set(values)].flatMap(valuesOf)),
  ];

  const targets = [
    ...[...code.matchAll(OPENED)].filter(([, , mode]) =>
      /^(?:[wax]|r\+)/.test(valuesOf(mode)[0] ?? ''),
    ),
    ...WRITTEN.flatMap((pattern) => [...code.matchAll(pattern)]),
  ].map(([, target]) => target);
  if (targets.length === 0) return [];

  const named = allValuesOf(targets).filter((path) => !/[\s{]/.test(path));
  // If a path comes from a parameter or a loop, guess it from the arguments and the program's other strings.
  const isIndirect = targets.some((target) => valuesOf(target).length === 0);
  const others = isIndirect ? [...args, ...strings.filter((text) => text.includes('/'))] : [];
  const paths = [...new Set([...named, ...others.filter((text) => LOOKS_LIKE_A_FILE.test(text))])];

  const replacements = [...code.matchAll(REPLACED)];
  const replaced = allValuesOf(replacements.map(([, old]) => old));
  const substitutes = allValuesOf(replacements.map(([, , text]) => text));
  const written =
    substitutes.length > 0
      ? substitutes
      : strings.filter((text) => text.trim() !== '' && text.includes('\n'));
  // With several files there is no way to know which text went where, so no text is reported.
  return paths
    .slice(0, MAX_FILES)
    .map((path) =>
      paths.length === 1 ? changed(path, written.join('\n'), replaced.join('\n')) : changed(path),
    );
}
