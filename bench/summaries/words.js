// Decides whether a text contains a fact. It compares words, so that layout and quoting do not matter.

import { stripVTControlCharacters } from 'node:util';

/** How many other words may come between a fact's words, such as argument names and the folders of a path. */
const SLACK = 12;

export function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Removes colour codes, and escapes such as `\n` that would otherwise stick to the next word. */
export const plain = (text) => stripVTControlCharacters(text).replace(/\\+[nrt]/g, ' ');

export const wordsOf = (text) =>
  plain(text)
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

/** Returns the first words of a text. A path counts as its last part, or its folders would use up all the words. */
export const firstWords = (text, count) =>
  wordsOf(
    plain(text.slice(0, 2000)).replace(/(?<![\w.@~-])(?:[\w.@~-]*\/)+(?=[\w.@-])/g, ' '),
  ).slice(0, count);

/** A summary may define a short name for a folder, as in "$ROOT is /the/folder". */
function withFoldersSpeltOut(text) {
  const [, name, folder] = /(\$[A-Z]+)`? is `?([^\s`]+?)[.,]?(?=[\s`]|$)/.exec(text) ?? [];
  return name ? text.replaceAll(name, () => folder) : text;
}

/**
 * A fact is `{ label, forms }`, and is held if one of its forms is. A form is one of:
 * - `{ words, share, slack }`: that share of the words (or all), close together and in any order
 * - `{ name }`: an identifier, spelt exactly
 * - `{ file, folder }`: both names on one line
 */
export class Passage {
  constructor(text) {
    const spelt = withFoldersSpeltOut(text).replace(/\[e\d+(?:, ?e\d+)*\]/g, ' ');
    this.words = wordsOf(spelt);
    this.names = new Set(plain(spelt).match(/\w+/g));
    this.lines = spelt.split('\n').map((line) => ` ${wordsOf(line).join(' ')} `);
  }

  holds({ forms }) {
    return forms.some((form) => {
      if (form.name) return this.names.has(form.name);
      return form.words ? this.hasTogether(form) : this.hasFile(form);
    });
  }

  hasFile({ file, folder = '' }) {
    const wanted = [file, folder].map((name) => ` ${wordsOf(name).join(' ')} `);
    return this.lines.some((line) => wanted.every((name) => !name.trim() || line.includes(name)));
  }

  hasTogether({ words, share = 1, slack = words.length + SLACK }) {
    const wanted = new Set(words);
    const needed = Math.ceil(share * wanted.size);
    const lastSeen = new Map();
    return this.words.some((word, at) => {
      if (!wanted.has(word)) return false;
      lastSeen.set(word, at);
      const near = [...lastSeen.values()].filter((seen) => at - seen < words.length + slack);
      return near.length >= needed;
    });
  }
}
