// OpenClaw keeps a prompt's images as files, and deletes them later. So they are embedded in the stored prompt.

import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, join, resolve, sep } from 'node:path';
import { LIMITS } from '#domain';
import { fieldsIn, isFields, listIn, type Fields } from '#formats';
import { checkNotOwnDatabase } from '#terminal';
import { openClawPaths } from '../config/paths.js';

const INBOUND = 'media://inbound/';
/** The limit on a prompt's images. It leaves room in the message for base64 encoding and for the text. */
const MAX_BYTES = LIMITS.messageBytes * 0.7;

const asText = (value: unknown): string => (typeof value === 'string' ? value : '');
const isImage = ({ contentType }: Fields): boolean => asText(contentType).startsWith('image/');

const mediaOf = (message: Fields): Fields[] =>
  listIn(fieldsIn(message.__openclaw).media).filter(isFields);

function blocksOf({ content }: Fields): Fields[] {
  if (Array.isArray(content)) return content.filter(isFields);
  return asText(content) === '' ? [] : [{ type: 'text', text: content }];
}

const hasImages = (message: Fields): boolean =>
  blocksOf(message).some(({ type }) => type === 'image');

/** Reads a file only if its real path is inside the folder: a sandboxed agent could replace it with a symlink. */
async function readWithin(folder: string, path: string, room: number): Promise<Buffer | undefined> {
  try {
    const [root, file] = await Promise.all([realpath(folder), realpath(resolve(folder, path))]);
    await checkNotOwnDatabase(file);
    const found = await stat(file);
    const isUsable = file.startsWith(root + sep) && found.isFile() && found.size <= room;
    return isUsable ? await readFile(file) : undefined;
  } catch {
    return undefined;
  }
}

async function bytesOf(image: Fields, room: number): Promise<Buffer | undefined> {
  const media = join(openClawPaths().extensions, '..', 'media');
  for (const source of [asText(image.url), asText(image.path)]) {
    const path = source.startsWith(INBOUND) ? join('inbound', basename(source)) : source;
    for (const folder of [media, asText(image.workspaceDir)]) {
      const bytes = folder && path && (await readWithin(folder, path, room));
      if (bytes) return bytes;
    }
  }
  return undefined;
}

/** Returns the prompt with its image files embedded, or undefined if there is no image to add. */
export async function withImages(message: unknown): Promise<Fields | undefined> {
  if (!isFields(message) || message.role !== 'user' || hasImages(message)) return undefined;
  const images: Fields[] = [];
  let room = MAX_BYTES;
  for (const image of mediaOf(message).filter(isImage)) {
    const bytes = await bytesOf(image, room);
    if (!bytes) continue;
    room -= bytes.length;
    images.push({ type: 'image', data: bytes.toString('base64'), mimeType: image.contentType });
  }
  return images.length > 0 ? { ...message, content: [...blocksOf(message), ...images] } : undefined;
}

/** Removes the file references of embedded images, or OpenClaw would send them twice or look for deleted files. */
export function withoutImageFiles(message: Fields): Fields {
  if (!isFields(message.__openclaw) || !hasImages(message)) return message;
  const { mediaImageLayout, mediaImageBlockFactIndexes, ...metadata } = message.__openclaw;
  const others = mediaOf(message).filter((image) => !isImage(image));
  return { ...message, __openclaw: { ...metadata, media: others.length > 0 ? others : undefined } };
}
