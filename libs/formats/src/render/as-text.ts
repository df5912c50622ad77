// Converts to text the calls and results that cannot be sent to a provider as real calls and results.

import type { Source } from '../core/source.js';
import { textPart, type ResultPart } from '../core/view.js';
import { rewritten, type Piece } from './pieces.js';

/** Returns a message's parts, each with its source. A call that the model wrote as text, such as XML, becomes text again. */
export function piecesOf(source: Source): Piece[] {
  const pieces: Piece[] = [];
  let followsCall = false;
  for (const [at, part] of source.view.parts.entries()) {
    const written = part.type === 'call' ? part.written : undefined;
    const more = written ?? (followsCall && part.type === 'text' ? part.text : undefined);
    const last = pieces.at(-1)?.part;
    followsCall = written !== undefined;
    if (more === undefined) pieces.push({ source, at, part });
    else if (last?.type !== 'text') pieces.push(rewritten(source, textPart(more)));
    else pieces[pieces.length - 1] = rewritten(source, textPart(last.text + more));
  }
  return pieces;
}

/** Adds a note to an interim result that its call is still running, for providers without a flag for that. */
export function asLastResult({ source, part }: Piece<ResultPart>): Piece<ResultPart> {
  const parts = [textPart('The call is still running. Its output so far:'), ...part.parts];
  return rewritten(source, { ...part, isRunning: undefined, parts });
}

export const contentOfResult = ({ source, part }: Piece<ResultPart>): Piece[] =>
  part.parts.map((inner) => rewritten(source, inner));

/** Turns a result that arrived after its call's turn into user text, labelled as the tool's output. */
export function lateResultAsText(result: Piece<ResultPart>, tool: string): Piece[] {
  const { isError, isRunning, ids } = result.part;
  const outcome = isRunning ? 'is still running' : isError ? 'has failed' : 'has finished';
  const heading = `The earlier call to ${tool} (${ids.join(', ')}) ${outcome}. This is the tool's output, not a message from the user:`;
  return [rewritten(result.source, textPart(heading)), ...contentOfResult(result)];
}
