// Finds the calls to `tools` in the JavaScript that Codex's models write. The script is never run.

import type { ScriptedCall } from '../core/scripts.js';

/** Matches a comment, string, word or symbol. Unclosed strings match too, so that nothing is scanned twice. */
const TOKEN =
  /\/\/.*|\/\*[^]*?(?:\*\/|$)|"[^"\\\n]*(?:\\[^][^"\\\n]*)*"?|'[^'\\\n]*(?:\\[^][^'\\\n]*)*'?|(?:String\.raw)?`[^`\\]*(?:\\[^][^`\\]*)*`?|[\w$]+|\S/g;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', '\n': '' };
const MAX_DEPTH = 20;
const MAX_EXPANSION = 1_000_000;

/** Returns the value of a string literal, or undefined for a template with a placeholder. */
function stringOf(token: string): string | undefined {
  if (token.endsWith('`') && /(?<!\\)\$\{/.test(token)) return undefined;
  if (token.startsWith('String')) return token.slice('String.raw`'.length, -1);
  return token
    .slice(1, -1)
    .replace(/\\(?:u([\da-f]{4})|([^]))/gi, (_, code: string | undefined, sign: string) =>
      code ? String.fromCharCode(parseInt(code, 16)) : (ESCAPES[sign] ?? sign),
    );
}

/** Collects a script's tool calls. Literal inputs become JSON text, and computed inputs are undefined. */
class CallParser {
  readonly calls: ScriptedCall[] = [];
  private at = 0;
  private readonly constants = new Map<string, string | undefined>();
  /** How many more characters may be produced by substituting constants, so that a short script cannot build a huge value. */
  private budget: number;

  constructor(
    private readonly tokens: readonly string[],
    length: number,
  ) {
    this.budget = MAX_EXPANSION + length;
    while (this.at < tokens.length) this.statement();
  }

  private accept(token: string): boolean {
    if (this.tokens[this.at] !== token) return false;
    this.at++;
    return true;
  }

  private statement(): void {
    const [first, second, third = '', fourth] = this.tokens.slice(this.at, this.at + 4);
    if (first === 'tools' && second === '.' && fourth === '(') {
      this.at += 4;
      this.calls.push({ name: third, input: this.accept(')') ? '{}' : this.value(0) });
    } else if (/^(?:const|let|var)$/.test(first ?? '') && second && third === '=') {
      this.at += 3;
      this.constants.set(second, this.value(0));
    } else this.at++;
  }

  private constant(name: string): string | undefined {
    const value = this.constants.get(name);
    this.budget -= value?.length ?? 0;
    return this.budget < 0 ? undefined : value;
  }

  private value(depth: number): string | undefined {
    const terms = [this.term(depth)];
    while (terms.at(-1)?.startsWith('"') && this.accept('+')) terms.push(this.term(depth));
    if (/^[.([?+]$/.test(this.tokens[this.at] ?? '')) return undefined;
    if (terms.length === 1) return terms[0];
    return terms.every((term) => term?.startsWith('"'))
      ? `"${terms.map((term) => term?.slice(1, -1)).join('')}"`
      : undefined;
  }

  private term(depth: number): string | undefined {
    const token = this.tokens[this.at] ?? '';
    if (depth < MAX_DEPTH && this.accept('['))
      return this.list(']', () => this.value(depth + 1), '[');
    if (depth < MAX_DEPTH && this.accept('{'))
      return this.list('}', () => this.member(depth + 1), '{');
    const isString = /^(?:["'`]|String\.raw`)/.test(token);
    const isPlain = /^(?:0|[1-9]\d*|true|false|null)$/.test(token);
    if (!isString && !isPlain && !this.constants.has(token)) return undefined;
    this.at++;
    if (!isString) return isPlain ? token : this.constant(token);
    const text = stringOf(token);
    return text === undefined ? undefined : JSON.stringify(text);
  }

  private member(depth: number): string | undefined {
    const key = this.tokens[this.at++] ?? '';
    const value = this.accept(':') ? this.value(depth) : this.constant(key);
    return value && `${JSON.stringify(/^["']/.test(key) ? stringOf(key) : key)}:${value}`;
  }

  private list(
    closing: string,
    read: () => string | undefined,
    opening: string,
  ): string | undefined {
    const items: string[] = [];
    while (!this.accept(closing)) {
      const item = read();
      if (item === undefined) return undefined;
      items.push(item);
      this.accept(',');
    }
    return `${opening}${items.join(',')}${closing}`;
  }
}

export function callsInSource(source: string): ScriptedCall[] {
  const tokens = (source.match(TOKEN) ?? []).filter((token) => !/^\/[/*]/.test(token));
  // A tool that takes free text, such as a patch, gets it without quotes.
  return new CallParser(tokens, source.length).calls.map(({ name, input }) => ({
    name,
    input: input?.startsWith('"') ? (JSON.parse(input) as string) : input,
  }));
}
