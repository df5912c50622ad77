// Splits a shell script into its simple commands, in one pass. Nothing is expanded or run.

export interface SimpleCommand {
  /** The operator between the previous command and this one. A line break counts as `;`. */
  readonly after: string;
  /** The program and its arguments, with quotes removed. */
  readonly words: string[];
  /** The files that the command's output is redirected to. */
  readonly outputs: string[];
  /** The file that the command's input is redirected from. */
  inputFile?: string;
  /** The text of the command's here-document or here-string. */
  input?: string;
}

interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Script {
  readonly commands: SimpleCommand[];
  /** The positions of the here-documents in the script, each including its closing line. */
  readonly documents: Span[];
}

const BLANK = /(?:[ \t\r]|\\\r?\n)+|#.*/y;
const REDIRECTION = /[\d&]?(?:<<<|<<-?|>>|>[&|]?|<&?)(?!\()/y;
const OPERATOR = /&&|\|\||\|&?|[;&()\n]/y;
const UNQUOTED = /[^ \t\r\n;&|()<>'"\\$]+|\$/y;
const DOUBLE_QUOTED = /[^"\\$]+|\$/y;
const SUBSTITUTION = /[$<>]\(/y;
const DOCUMENT_START = /<<-? ?['"]?([A-Za-z_]\w*)['"]?\n/y;

class Parser {
  private at = 0;
  private waiting: { command: SimpleCommand; tag: string }[] = [];
  private readonly documents: Span[] = [];

  constructor(private readonly text: string) {}

  parse(): Script {
    let command: SimpleCommand = { after: ';', words: [], outputs: [] };
    const commands: SimpleCommand[] = [];
    const isEmpty = (): boolean => command.words.length + command.outputs.length === 0;
    while (this.at < this.text.length) {
      if (this.take(BLANK)) continue;
      const redirection = this.take(REDIRECTION)?.[0];
      const operator = redirection ? undefined : this.take(OPERATOR)?.[0];
      if (redirection) this.redirect(command, redirection);
      else if (!operator) command.words.push(this.word());
      else if (!isEmpty()) {
        commands.push(command);
        const after = /^(?:&&|\|\|)$/.test(operator) ? operator : operator[0] === '|' ? '|' : ';';
        command = { after, words: [], outputs: [] };
      }
      if (operator === '\n') this.readDocuments();
    }
    return { commands: isEmpty() ? commands : [...commands, command], documents: this.documents };
  }

  private take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  /** Consumes the text up to and including the next `end`, and returns it without `end`. */
  private upTo(end: string): string {
    const found = this.text.indexOf(end, this.at);
    const text = this.text.slice(this.at, found === -1 ? undefined : found);
    this.at += text.length + 1;
    return text;
  }

  private redirect(command: SimpleCommand, operator: string): void {
    this.take(BLANK);
    const target = this.word();
    if (operator.endsWith('<<<')) command.input = target;
    else if (operator.includes('<<')) this.waiting.push({ command, tag: target });
    else if (operator.endsWith('<')) command.inputFile = target;
    else if (!operator.endsWith('&')) command.outputs.push(target);
  }

  private linesUntil(tag: string): string {
    const lines: string[] = [];
    while (this.at < this.text.length) {
      const line = this.upTo('\n');
      if (line.trim() === tag) break;
      lines.push(line);
    }
    return lines.join('\n');
  }

  private readDocuments(): void {
    for (const { command, tag } of this.waiting) {
      const start = this.at;
      command.input = this.linesUntil(tag);
      this.documents.push({ start, end: this.at - 1 });
    }
    this.waiting = [];
  }

  /** Consumes a command substitution such as `$(…)`, and returns it exactly as typed. */
  private substitution(): string | undefined {
    const start = this.at;
    if (!this.take(SUBSTITUTION)) return undefined;
    for (let depth = 1; depth > 0 && this.at < this.text.length;) {
      const tag = this.take(DOCUMENT_START)?.[1];
      if (tag !== undefined) this.linesUntil(tag);
      const character = this.text[this.at++];
      if (character === '\\') this.at++;
      if (character === '(') depth++;
      if (character === ')') depth--;
    }
    return this.text.slice(start, this.at);
  }

  private escaped(): string {
    this.at += 2;
    return this.text.charAt(this.at - 1).replace('\n', '');
  }

  private doubleQuoted(): string {
    let text = '';
    while (this.at < this.text.length && this.text[this.at] !== '"') {
      const piece = this.substitution() ?? this.take(DOUBLE_QUOTED)?.[0];
      text += piece ?? this.escaped().replace(/[^"\\$`]/, '\\$&');
    }
    this.at++;
    return text;
  }

  private word(): string {
    for (let word = ''; ;) {
      const piece = this.substitution() ?? this.take(UNQUOTED)?.[0];
      if (piece !== undefined) word += piece;
      else if (this.text[this.at] === '\\') word += this.escaped();
      else if (this.take(/'/y)) word += this.upTo("'");
      else if (this.take(/"/y)) word += this.doubleQuoted();
      else return word;
    }
  }
}

export const parseShell = (text: string): Script => new Parser(text).parse();
