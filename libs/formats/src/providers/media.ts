import type { MediaPart } from '../view.js';

const IMAGE_TYPES = ['image/jpeg', 'image/png', 'image/gif', 'image/webp'];

export type Media =
  | { readonly kind: 'image' | 'file'; readonly url: string; readonly inline?: undefined }
  | {
      readonly kind: 'image' | 'file';
      readonly url: string;
      readonly inline: { readonly mediaType: string; readonly data: string };
    };

/** An image or a PDF that both providers can read, if the part is one. */
export function portableMedia({ kind, url }: MediaPart): Media | undefined {
  if (url === undefined || kind === 'audio') return undefined;
  if (/^https?:\/\//.test(url)) return { kind, url };
  const [start, mediaType = ''] = /^data:([^;,]*);base64,/.exec(url) ?? [];
  const isKnown =
    kind === 'image' ? IMAGE_TYPES.includes(mediaType) : mediaType === 'application/pdf';
  const data = url.slice(start?.length);
  return isKnown && data !== '' ? { kind, url, inline: { mediaType, data } } : undefined;
}

export const mediaLeftOut = ({ kind }: MediaPart): string => `[${kind} left out]`;
