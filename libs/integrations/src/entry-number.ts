/** Returns 12 for `e12`. Entries are numbered in the order written, so a greater number is a later entry. */
export const entryNumber = (entry: string): number => Number(entry.slice(1));
