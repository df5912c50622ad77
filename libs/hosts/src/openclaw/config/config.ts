// Edits OpenClaw's configuration: a JSON5 file in which any object may take members from other files with `$include`.
// Each change goes to the file that defines the setting, and nothing is written until `save`.

import { existsSync, readFileSync } from 'node:fs';
import { access, constants, mkdir, writeFile } from 'node:fs/promises';
import { dirname, resolve, sep } from 'node:path';
import type { Expression, Node } from 'acorn';
import { fileError, usageError } from '#terminal';
import {
  itemsOf,
  literalOf,
  memberOf,
  parse,
  replaced,
  withItem,
  withoutItem,
} from './json5-text.js';

/** The keys that lead to a setting. */
export type Path = readonly string[];

/** A value's syntax node, and the file that contains it. */
interface Source {
  readonly file: string;
  readonly node: Expression;
  /** The number of nested includes that lead to the file. */
  readonly depth: number;
}

const INCLUDE = '$include';
const MAX_DEPTH = 10;

const nested = (path: Path, value: unknown): string =>
  path.reduceRight((inner, key) => `{ "${key}": ${inner} }`, JSON.stringify(value));

const elementsOf = (node: Expression): Node[] =>
  node.type === 'ArrayExpression' ? itemsOf(node) : [];

export class Config {
  private readonly changed = new Map<string, string>();

  constructor(readonly file: string) {}

  /** Returns the value of a setting that is a string, a number or a boolean. */
  get(path: Path): unknown {
    const source = this.sourcesOf(path).at(-1);
    return source && literalOf(source.node);
  }

  /** Returns the items of a list setting. Like OpenClaw, it concatenates the lists from all included files. */
  list(path: Path): unknown[] {
    return this.sourcesOf(path).flatMap(({ node }) => elementsOf(node).map(literalOf));
  }

  set(path: Path, value: string | boolean): void {
    if (this.get(path) === value) return;
    const known =
      path.findLastIndex((_, at) => this.sourcesOf(path.slice(0, at + 1)).length > 0) + 1;
    const [key, ...rest] = path.slice(known);
    const source = this.sourcesOf(path.slice(0, known)).at(-1);
    if (!source) throw new Error('A configuration always has a root.');
    const { file, node } = source;
    if (key === undefined) this.edit(file, (text) => replaced(text, node, JSON.stringify(value)));
    else if (node.type === 'ObjectExpression')
      this.edit(file, (text) => withItem(text, node, `"${key}": ${nested(rest, value)}`));
    else {
      const name = path.slice(0, known).join('.') || 'the configuration';
      throw usageError(`In ${file}, ${name} is not an object. Nothing was changed.`);
    }
  }

  /** Removes the setting, and any parent objects that this leaves empty. */
  unset(path: Path): void {
    if (this.remove(path, () => true)) this.prune(path.slice(0, -1));
  }

  addTo(path: Path, value: string): void {
    const source = this.sourcesOf(path).findLast(({ node }) => node.type === 'ArrayExpression');
    if (source?.node.type !== 'ArrayExpression' || this.list(path).includes(value)) return;
    const { file, node } = source;
    this.edit(file, (text) => withItem(text, node, JSON.stringify(value)));
  }

  removeFrom(path: Path, value: string): void {
    for (const { file, node } of this.sourcesOf(path)) {
      const item = elementsOf(node).find((element) => literalOf(element) === value);
      if (!item || node.type !== 'ArrayExpression') continue;
      this.edit(file, (text) => withoutItem(text, node, item));
      // The edit has shifted the offsets of later nodes, so the search starts again.
      this.removeFrom(path, value);
      return;
    }
  }

  /** Returns the reason why the changed files must not be saved, or undefined if they may be. */
  async whyNotWritable(): Promise<string | undefined> {
    const { OPENCLAW_CONFIG_READONLY: readOnly, OPENCLAW_NIX_MODE: nix } = process.env;
    for (const file of this.changed.keys()) {
      if (readOnly === '1' || nix === '1') return `${file} is managed by another program`;
      // Other installations may share such a file, and OpenClaw does not write to it either.
      if (!file.startsWith(dirname(this.file) + sep)) return `${file} is outside OpenClaw's folder`;
      const isWritable = await access(file, constants.W_OK).then(
        () => true,
        () => !existsSync(file),
      );
      if (!isWritable) return `${file} is read-only`;
    }
    return undefined;
  }

  /** Writes the changed files in place, which preserves their symlinks, owners and modes. */
  async save(): Promise<void> {
    for (const [file, text] of this.changed) {
      try {
        await mkdir(dirname(file), { recursive: true, mode: 0o700 });
        await writeFile(file, text, { mode: 0o600 });
      } catch (error) {
        throw fileError('write', file, error);
      }
    }
  }

  private prune(path: Path): void {
    const isEmpty = (text: string): boolean => /^{\s*}$/.test(text);
    if (this.remove(path, isEmpty)) this.prune(path.slice(0, -1));
  }

  /** Removes the setting from each file where its source text passes `test`. Returns whether any was removed. */
  private remove(path: Path, test: (text: string) => boolean): boolean {
    const key = path.at(-1);
    if (key === undefined) return false;
    for (const { file, node } of this.sourcesOf(path.slice(0, -1))) {
      if (node.type !== 'ObjectExpression') continue;
      const member = memberOf(node, key);
      if (!member || !test(this.textOf(file).slice(member.value.start, member.end))) continue;
      this.edit(file, (text) => withoutItem(text, node, member));
      this.remove(path, test);
      return true;
    }
    return false;
  }

  private edit(file: string, change: (text: string) => string): void {
    this.changed.set(file, change(this.textOf(file)));
  }

  /** Returns every definition of the setting, in the order in which OpenClaw merges them. */
  private sourcesOf(path: Path): Source[] {
    return path.reduce(
      (sources, key) =>
        sources.flatMap((source) => {
          const member = source.node.type === 'ObjectExpression' && memberOf(source.node, key);
          return member ? this.withIncludes({ ...source, node: member.value }) : [];
        }),
      this.contentOf(this.file, 0),
    );
  }

  private withIncludes(source: Source): Source[] {
    const { file, node, depth } = source;
    if (node.type !== 'ObjectExpression') return [source];
    const include = memberOf(node, INCLUDE)?.value;
    if (!include) return [source];
    const names = include.type === 'ArrayExpression' ? itemsOf(include) : [include];
    const included = names.flatMap((name) =>
      this.contentOf(resolve(dirname(file), String(literalOf(name))), depth + 1),
    );
    // Never add a key to an object that has only `$include`: OpenClaw could then no longer save changes to that section.
    return node.properties.length === 1 && included.length > 0 ? included : [...included, source];
  }

  private contentOf(file: string, depth: number): Source[] {
    if (depth > MAX_DEPTH) throw usageError(`${file} includes itself. Nothing was changed.`);
    return this.withIncludes({ file, node: this.rootOf(file), depth });
  }

  private rootOf(file: string): Expression {
    const text = this.textOf(file);
    try {
      return parse(text);
    } catch (error) {
      const { message } = error as SyntaxError;
      throw usageError(`${file} is not valid JSON5: ${message}. Nothing was changed.`);
    }
  }

  private textOf(file: string): string {
    try {
      return this.changed.get(file) ?? readFileSync(file, 'utf8');
    } catch (error) {
      if (file === this.file && !existsSync(file)) return '{}\n';
      throw fileError('read', file, error);
    }
  }
}
