// Baselines to compare summaries with: what fits into the same token budget without summarising.

import { estimateText, textOf } from '#formats';

const MASK = '[output left out]';
/** In practice no text has more characters per token than this. It bounds the search for a length that fits. */
const MOST_CHARACTERS_PER_TOKEN = 12;

function longestWithin(tokens, most, pieceOf) {
  let [low, high] = [0, Math.min(most, tokens * MOST_CHARACTERS_PER_TOKEN)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (estimateText(pieceOf(middle)) <= tokens) low = middle;
    else high = middle - 1;
  }
  return pieceOf(low).toWellFormed();
}

const endWithin = (text, tokens) =>
  longestWithin(tokens, text.length, (length) => text.slice(text.length - length));

export const startWithin = (text, tokens) =>
  longestWithin(tokens, text.length, (length) => text.slice(0, length));

export const wholeText = ({ messages }) => messages.map(({ text }) => text).join('\n');

export const lastMessages = (transcript, tokens) => endWithin(wholeText(transcript), tokens);

/** Returns the last messages that fit after every tool output but the latest has been masked. */
export function maskedOutput({ messages }, tokens) {
  const isResult = ({ type }) => type === 'result';
  const latest = messages.findLast(({ isOutput, parts }) => isOutput || parts.some(isResult));
  const masked = ({ isOutput, parts }) =>
    isOutput ? MASK : parts.map((part) => (isResult(part) ? MASK : textOf([part]))).join('\n');
  const texts = messages.map((message) => (message === latest ? message.text : masked(message)));
  return endWithin(texts.join('\n'), tokens);
}
