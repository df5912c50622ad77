import { createHash } from 'node:crypto';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Resume } from '#client';
import { digestMarkdown } from '#formats';
import { fileError } from '#terminal';

/** Turns a session key into a file name. The hash separates keys that differ only in characters that were dropped. */
function stemOf(key: string): string {
  const readable = key
    .replace(/[^\w-]+/g, '-')
    .slice(0, 60)
    .replace(/^-|-$/g, '');
  return `${readable || 'session'}-${createHash('sha256').update(key).digest('hex').slice(0, 8)}`;
}

/** Writes each digest and briefing to a Markdown file, replacing any earlier one, and returns the paths. */
export async function writeMemoryFolder(folder: string, { items }: Resume): Promise<string[]> {
  const files = items.flatMap((item) => {
    const stem = join(folder, stemOf(item.session));
    const digest = { path: `${stem}.digest.md`, text: digestMarkdown(item) };
    return item.briefing
      ? [digest, { path: `${stem}.briefing.md`, text: item.briefing.text }]
      : [digest];
  });
  try {
    await mkdir(folder, { recursive: true });
    for (const { path, text } of files) {
      const draft = `${path}.${process.pid}`;
      await writeFile(draft, `${text}\n`);
      await rename(draft, path);
    }
  } catch (error) {
    throw fileError('write to', folder, error);
  }
  return files.map(({ path }) => path);
}
