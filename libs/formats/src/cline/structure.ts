import { BLANK_IMAGE, ERASED, fieldKinds, type Structure } from '../core/structure.js';
import { AUTOMATIC_SUMMARY, resultIn, wordsInOutput, wordsInText } from './markers.js';
import { replyParts } from './replies.js';

function erasedReply(text: string): string | undefined {
  const calls = replyParts([{ type: 'text', text }]).flatMap((part) =>
    part.type === 'call' ? `<${part.name}>${ERASED}</${part.name}>` : [],
  );
  return calls.length > 0 ? calls.join('') : undefined;
}

/** Keeps the header of a result, and whether the text has words of the user. */
function erasedPrompt(text: string): string | undefined {
  const result = resultIn(text);
  if (result && !result.wasRun) return `Tool [${result.tool}] was not executed because ${ERASED}`;
  const output = result?.output ?? text;
  const [summary] = AUTOMATIC_SUMMARY.exec(output) ?? [];
  const words = wordsInOutput(output) ? `<feedback>${ERASED}</feedback>` : undefined;
  const erased = summary === undefined ? words : `${summary} ${ERASED}`;
  if (result) return `[${result.tool}] Result:${output && `\n${erased ?? ERASED}`}`;
  if (wordsInText(text) !== '') return erased;
  const tag = /^\s*<environment_details>/.test(text) ? 'environment_details' : 'system-reminder';
  return `<${tag}>${ERASED}</${tag}>`;
}

export const structure: Structure = {
  fields: fieldKinds({
    id: 'truncationParent condenseParent condenseId truncationId',
    label: 'ts isSummary isTruncationMarker modelId providerId mode modality',
    counts: 'metrics',
    content: 'modelInfo media',
  }),
  notes: fieldKinds({ label: 'displayRole' }),
  erasedText(text, name, holder) {
    if (name !== 'text' && name !== 'content') return undefined;
    const isReply = (holder.parent ?? holder).label('role') === 'assistant';
    return isReply ? erasedReply(text) : erasedPrompt(text);
  },
  // An image belongs to the result before it, whereas a text would count as the user's words.
  erasedMedia: (block) =>
    block.label('type') === 'image'
      ? { type: 'image', source: { type: 'base64', media_type: 'image/png', data: BLANK_IMAGE } }
      : undefined,
  erasedObject: (object) =>
    object.label('type') === 'file' && object.has('path')
      ? JSON.stringify({ type: 'file', path: ERASED, content: ERASED })
      : undefined,
};
