import type { Job } from './types.js';

const REASONS = new Map([
  ['empty', 'had no content'],
  ['continuation', 'went on with the conversation'],
  ['refusal', 'was a refusal'],
  ['echo', 'repeated its input'],
  ['loop', 'repeated itself'],
  ['unrelated', 'was not about the conversation'],
  ['unsupported', 'made claims that the conversation does not support'],
]);

/** Explains in sentences how checks or data rules affected a job's summary. Returns none if they had no effect. */
export function describeChecks({
  checks,
  blockedByDataRules = [],
}: Pick<Job, 'checks'> & Partial<Pick<Job, 'blockedByDataRules'>>): string[] {
  if (blockedByDataRules.length > 0) {
    const rules = blockedByDataRules.join(', ');
    return [`It was written without a model, because of the session's data rules (${rules}).`];
  }
  if (!checks) return [];
  const { rejected, removedClaims } = checks;
  const sentences = [...new Set(rejected)].map((reason) => {
    const count = rejected.filter((other) => other === reason).length;
    const subject = count === 1 ? 'an answer' : `${count} answers, each one`;
    return `The checks rejected ${subject} because it ${REASONS.get(reason) ?? `failed the check "${reason}"`}.`;
  });
  if (removedClaims === 0) return sentences;
  const claims = removedClaims === 1 ? '1 claim' : `${removedClaims} claims`;
  return [
    ...sentences,
    `The checks took out ${claims} with a path, name or number that the conversation lacks.`,
  ];
}
