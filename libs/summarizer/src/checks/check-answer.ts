import type { Rejection } from '../summarizer.js';
import { continues, isCourtesy, refuses } from './chatter.js';
import { checkCitations, withoutCitations } from './text/citations.js';
import { isPlaceholder, linesOfAnswer, rewritten, hasContent, type Claim } from './text/claims.js';
import {
  copyDetector,
  imitatesTranscript,
  isCopyOf,
  isPromptMarkup,
  isLoop,
  repeatsEarlyNote,
  reusesPhrases,
  repeatsSentences,
  type Original,
} from './echoes.js';
import type { Evidence } from './evidence.js';
import { isUnsupported } from './unsupported.js';
import { withCorrectCitation } from './misplaced-citations.js';
import { checkRelevance } from './relevance.js';
import { topicsOf, wordsOf } from './text/words.js';

export interface Context {
  readonly evidence: Evidence;
  readonly mayCite: (entry: string) => boolean;
  /** The texts from the transcript that were shown to the model that wrote the summary. */
  readonly originals: readonly Original[];
  /** Set when the model was asked to combine summaries of several parts of the transcript: those summaries, in order. */
  readonly notes?: readonly string[];
  /** The instructions in the model's prompt, without the transcript. */
  readonly instructions: string;
}

export interface Accepted {
  readonly text: string;
  readonly removedClaims: number;
  readonly droppedCitations: readonly string[];
}

/** The wording of each reason for rejecting a model's summary. Each text completes the sentence "The answer …". */
export const REASONS: Record<Rejection, string> = {
  empty: 'was empty of content',
  refusal: 'was a refusal',
  echo: 'was an echo of the transcript or the instructions',
  loop: 'was a loop that repeated itself',
  continuation: 'continued the conversation instead of summarising it',
  unrelated: 'was unrelated to the transcript',
  unsupported:
    'was unsupported: it had paths, names, numbers or failures that the transcript lacks',
};

/** A summary is rejected when at least this share of it is copied instructions, a refusal, or chat with the user. */
const MAX_NOISE_SHARE = 1 / 3;
const MAX_ECHOES = 2;
/** Matches a sentence that only explains the previous one, and so must be removed along with it. */
const EXPLAINS = /^(?:this|that) (?:\w+ )?(?:is|was|means|meant|happened|occurred|caused)\b/i;

const textOf = (claims: readonly Claim[]): string => claims.map(({ text }) => text).join('\n');
const sizeOf = (claims: readonly Claim[]): number => wordsOf(textOf(claims)).length;

/** Checks a model's summary. Returns it without unsupported sentences and filler, or the reason to reject all of it. */
export function checkAnswer(answer: string, context: Context): Accepted | Rejection {
  const { evidence, mayCite, originals, notes = [], instructions } = context;
  const lines = linesOfAnswer(answer);
  const claims = lines.flatMap((line) => line.claims);
  const content = claims.filter((claim) => hasContent(claim) && !isCourtesy(claim));
  const isTooMuch = (some: readonly Claim[]): boolean =>
    some.length > 0 && sizeOf(some) >= sizeOf(content) * MAX_NOISE_SHARE;

  const echoes = claims.filter(copyDetector(instructions));
  const refusals = claims.filter(refuses);
  const chatter = claims.filter(continues);
  const opensWith = (some: readonly Claim[]): boolean => some.some((one) => one === content[0]);
  const sections = lines.filter(({ opensSection }) => opensSection).length;

  if (isTooMuch(echoes) || echoes.length > MAX_ECHOES) return 'echo';
  if (claims.some(isPromptMarkup) || imitatesTranscript(lines)) return 'echo';
  if (isTooMuch(refusals) || (opensWith(refusals) && sections < 2)) return 'refusal';
  const isFact = (number: string): boolean => evidence.has(number);
  if (repeatsSentences(lines) || isLoop(textOf(claims), evidence.branches.length, isFact))
    return 'loop';
  const isStructured = sections > 0 || withoutCitations(answer) !== answer;
  if (!isStructured && evidence.branches.length < 2 && reusesPhrases(textOf(claims))) return 'loop';
  if (content.length === 0) return 'empty';
  if (isTooMuch(chatter) || (opensWith(chatter) && sections === 0)) return 'continuation';
  if (repeatsEarlyNote(notes, answer)) return 'echo';
  if (sections < 2 && isCopyOf(originals, textOf(content))) return 'echo';

  const isOffTopic = ({ text }: Claim): boolean =>
    !topicsOf(text).some((one) => evidence.stems.has(one));
  const noise = new Set([
    ...echoes,
    ...[...refusals, ...chatter].filter(isOffTopic),
    ...claims.filter(isCourtesy),
    ...claims.filter(isPlaceholder),
  ]);
  const substantive = content.filter((claim) => !noise.has(claim));
  const unsupported = new Set<Claim>();
  for (const line of lines) {
    for (const [at, claim] of line.claims.entries()) {
      const before = line.claims[at - 1];
      const explainsRemoved =
        before !== undefined && unsupported.has(before) && EXPLAINS.test(claim.text);
      if (!noise.has(claim) && (explainsRemoved || isUnsupported(claim.text, evidence)))
        unsupported.add(claim);
    }
  }
  const kept = substantive.filter((claim) => !unsupported.has(claim));
  const fault = checkRelevance(textOf(kept), isStructured, evidence);
  if (kept.length < substantive.length / 2) return 'unsupported';
  if (fault) return fault === 'empty' && kept.length < substantive.length ? 'unsupported' : fault;

  const { text, dropped } = checkCitations(
    rewritten(lines, (claim) =>
      noise.has(claim) || unsupported.has(claim) ? '' : withCorrectCitation(claim, evidence),
    ),
    mayCite,
  );
  return { text, removedClaims: unsupported.size, droppedCitations: dropped };
}
