import type { MediaPart } from '../core/view.js';

const IMAGE_SIGNATURES = new Map([
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/png', /^\x89PNG/],
  ['image/gif', /^GIF8/],
  ['image/webp', /^RIFF.{4}WEBP/s],
]);

export interface Media {
  readonly kind: 'image' | 'file';
  readonly url: string;
  readonly inline?: { readonly mediaType: string; readonly data: string };
}

/** Detects an image's type from its bytes. Tools often label a JPEG as PNG, which Anthropic refuses. */
function imageType(declared: string, data: string): string | undefined {
  const start = Buffer.from(data.slice(0, 16), 'base64').toString('latin1');
  for (const [type, pattern] of IMAGE_SIGNATURES) if (pattern.test(start)) return type;
  return IMAGE_SIGNATURES.has(declared) ? declared : undefined;
}

/** Returns the part as an image or PDF that every provider accepts, or undefined if it is neither. */
export function portableMedia({ kind, url }: MediaPart): Media | undefined {
  if (url === undefined || kind === 'audio') return undefined;
  if (/^https?:\/\//.test(url)) return { kind, url };
  const [start, declared = ''] = /^data:([^;,]*)(?:;[^,]*)?;base64,/.exec(url) ?? [];
  const data = start && url.slice(start.length).replace(/\s/g, '');
  if (!data) return undefined;
  const mediaType = kind === 'image' ? imageType(declared, data) : 'application/pdf';
  if (mediaType === undefined || (kind === 'file' && declared !== mediaType)) return undefined;
  return { kind, url: `data:${mediaType};base64,${data}`, inline: { mediaType, data } };
}

export const mediaLeftOut = ({ kind }: MediaPart): string => `[${kind} left out]`;
