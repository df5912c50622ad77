/** Entries are numbered as they are written, so the greater number is the later entry. */
export const numberOf = (entry: string): number => Number(entry.slice(1));
