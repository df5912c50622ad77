// Rebuilds what Copilot CLI adds to a prompt or a tool result for its attached files.

import { dataUrl } from '../core/content.js';
import { fieldsIn, objectsIn, stringIn, type Fields } from '../core/fields.js';
import type { MediaPart, Part } from '../core/view.js';

/** Matches the files whose bytes Copilot CLI sends to the model. For other files it sends only the name. */
const MEDIA_PATH = /\.(png|jpe?g|gif|webp|bmp|tiff?|heic|avif|pdf)$/i;
const IMAGE = /^image\/|\.(png|jpe?g|gif|webp|bmp|tiff?|heic|avif)$/i;

const isPath = ({ type }: Fields): boolean => type === 'file' || type === 'directory';

function isMedia({ type, path, assetId, taggedFilesEntry }: Fields): boolean {
  if (type !== 'file') return type === 'blob';
  if (taggedFilesEntry !== undefined) return false;
  return assetId !== undefined || MEDIA_PATH.test(stringIn(path) ?? '');
}

const mediaOf = ({ mimeType, path, data }: Fields): MediaPart => ({
  type: 'media',
  kind: IMAGE.test(stringIn(mimeType) ?? stringIn(path) ?? '') ? 'image' : 'file',
  url: dataUrl(mimeType, data),
});

const fileLine = ({ taggedFilesEntry, path }: Fields): string =>
  stringIn(taggedFilesEntry) ?? `* ${stringIn(path) ?? ''}`;

const referenceLine = ({ title, url }: Fields): string =>
  `${stringIn(title) ?? ''} (${stringIn(url) ?? ''})`;

const tagged = (tag: string, lines: readonly string[]): Part[] =>
  lines.length > 0
    ? [{ type: 'text', text: `<${tag}>\n${lines.join('\n')}\n</${tag}>`, said: '' }]
    : [];

export function attachedToPrompt(data: Fields): Part[] {
  const all = objectsIn(data.attachments);
  const files = all.filter((one) => isPath(one) && !isMedia(one));
  const references = all.filter(({ type }) => type === 'github_reference');
  return [
    ...tagged('tagged_files', files.map(fileLine)),
    ...tagged('github_references', references.map(referenceLine)),
    ...all.filter(isMedia).map(mediaOf),
  ];
}

export const attachedToResult = (data: Fields): MediaPart[] =>
  objectsIn(fieldsIn(data.result).binaryResultsForLlm).map(mediaOf);

/** Whether a prompt has an attachment whose content is not in the transcript. Editor selections are in the prompt's text. */
export function lacksAttachment(data: Fields): boolean {
  const isWhole = (one: Fields): boolean =>
    isMedia(one)
      ? mediaOf(one).url !== undefined
      : isPath(one) || one.type === 'github_reference' || one.type === 'selection';
  return (
    !objectsIn(data.attachments).every(isWhole) ||
    attachedToResult(data).some(({ url }) => url === undefined)
  );
}
