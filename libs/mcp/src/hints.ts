import { hasCitation } from '#agent-tools';

/** Tells the model how to get behind a summary, if one of these texts cites an entry. Otherwise it returns ''. */
export const hintAbout = (...texts: (string | null | undefined)[]): string =>
  texts.some((text) => hasCitation(text ?? ''))
    ? ' read_around opens a citation such as [e12], and search finds what a summary leaves out.'
    : '';
