const CODE = /```[^]{1,5000}?```|`[^`\n]{1,500}`/.source;
const ENTRIES = /(?:[Ss]ee )?(?:[Ee]ntry |[Ee]ntries )?e\d+(?:[ ,;–-]{1,3}(?:and |to )?e\d+)*/
  .source;

/** Code, which is left alone, or a group such as `[e12]`, `(see e3, e4)` or `[e7-e9]`. */
const CODE_OR_CITATION = new RegExp(
  String.raw`${CODE}|( ?)(?:\[(${ENTRIES})\]|(?<=\s)\((${ENTRIES})\)(?! ?(?:\{|=>)))`,
  'g',
);

/** Takes out the citations of entries that the text does not stand for. */
export function checkCitations(
  text: string,
  mayCite: (entry: string) => boolean,
): { text: string; dropped: string[] } {
  const dropped = new Set<string>();
  const checked = text.replace(
    CODE_OR_CITATION,
    (whole, space?: string, square?: string, round?: string) => {
      const cited: readonly string[] = (square ?? round)?.match(/e\d+/g) ?? [];
      const valid = cited.filter(mayCite);
      if (valid.length === cited.length) return whole;
      for (const entry of cited) if (!mayCite(entry)) dropped.add(entry);
      return valid.length > 0 ? `${space ?? ''}[${valid.join(', ')}]` : '';
    },
  );
  return { text: checked, dropped: [...dropped] };
}

export const withoutCitations = (text: string): string => checkCitations(text, () => false).text;

export const citedIn = (text: string): string[] => checkCitations(text, () => false).dropped;

/** The text with `entry` in the place of its first citation, and without the others. */
export function citingOnly(text: string, entry: string): string {
  let count = 0;
  return text.replace(CODE_OR_CITATION, (whole, space?: string) => {
    if (space === undefined) return whole;
    return count++ === 0 ? `${space}[${entry}]` : '';
  });
}
