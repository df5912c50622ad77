// Reads the text to erase. It never comes from an argument, which the shell's history and other users could see.

import { LIMITS } from '#domain';
import { decodeUtf8 } from '#formats';
import { usageError } from '#terminal';
import { bytesOf } from '../../input.js';

/** A character takes at most this many bytes for each UTF-16 unit. The rest is room for a byte-order mark and a line end. */
const MAX_BYTES = 3 * LIMITS.erasedTextLength + 8;
/** A line end that more input follows within this time is part of a pasted text, and not the Enter key. */
const PASTE_GAP_MS = 100;
const [CONTROL_C, CONTROL_D, CONTROL_U] = ['\x03', '\x04', '\x15'];
const BACKSPACES = ['\x7f', '\b'];
const INTERRUPTED = 130;

const tooLong = (): Error =>
  usageError(
    `The text is longer than ${LIMITS.erasedTextLength.toLocaleString('en')} characters. Erase it in parts, or use --entry.`,
  );

/** Windows PowerShell and Notepad can save a text as UTF-16, which then starts with a byte-order mark. */
function decoded(bytes: Buffer): string {
  const mark = bytes.toString('hex', 0, 2);
  if (mark === 'fffe') return new TextDecoder('utf-16le').decode(bytes);
  if (mark === 'feff') return new TextDecoder('utf-16be').decode(bytes);
  return decodeUtf8(bytes, 'Standard input');
}

async function readPiped(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of bytesOf('-')) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > MAX_BYTES) throw tooLong();
  }
  return decoded(Buffer.concat(chunks));
}

/** Reads from the terminal without showing what is typed. */
function readTyped(): Promise<string> {
  const { stdin, stderr } = process;
  const typed: string[] = [];
  let timer: NodeJS.Timeout | undefined;
  return new Promise((resolve) => {
    function finish(): void {
      stdin.off('data', read).off('end', finish).setRawMode(false).pause();
      stderr.write('\n');
      resolve(typed.join('').replace(/\r\n?/g, '\n'));
    }
    function read(keys: string): void {
      clearTimeout(timer);
      for (const key of keys) {
        if (key === CONTROL_C || key === CONTROL_D) {
          finish();
          if (key === CONTROL_C) process.exit(INTERRUPTED);
          return;
        }
        if (key === CONTROL_U) typed.length = 0;
        else if (BACKSPACES.includes(key)) typed.pop();
        else typed.push(key);
      }
      if (/[\r\n]$/.test(keys)) timer = setTimeout(finish, PASTE_GAP_MS);
    }
    stdin.setRawMode(true).setEncoding('utf8').on('data', read).on('end', finish);
    stderr.write('Text to erase (it is not shown): ');
  });
}

/** Returns the text on standard input, without a byte-order mark or its last line end. */
export async function readSecret(): Promise<string> {
  const text = (await (process.stdin.isTTY ? readTyped() : readPiped())).replace(/\r?\n$/, '');
  if (text.length > LIMITS.erasedTextLength) throw tooLong();
  if (text.trim() === '')
    throw usageError('Give the text to erase on standard input, or name messages with --entry.');
  return text;
}
