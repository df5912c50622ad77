import type { Job } from '#client';
import { colors, counted, indented, plain, shellWord } from './text.js';

function headline(job: Job): string {
  const what = `${plain(job.sourceRefs.join(', '))} into ${plain(job.branch)}`;
  const size = counted(job.covers.length, 'entry', 'entries');
  const how = job.summarizer === null ? 'verbatim' : `summary: ${plain(job.summarizer)}`;
  if (job.nothingNew) return `Nothing new to merge from ${what}.`;
  if (job.status === 'done' && job.covers.length === 0)
    return `Nothing could be merged from ${what}.`;
  switch (job.status) {
    case 'done':
      return job.preview
        ? `Preview of merging ${what} (${size}, ${how}). Nothing has landed.`
        : `Merged ${what} (${size}, ${how}).`;
    case 'waiting': {
      const calls = plain(job.waitingFor.map(({ name, id }) => `${name} (${id})`).join(', '));
      return `Job ${job.id} will merge ${what} once the result of ${calls} is appended.`;
    }
    case 'failed':
      return colors.red(`Job ${job.id} failed to merge ${what}: ${plain(job.error?.detail ?? '')}`);
    default:
      return `Job ${job.id}, to merge ${what}, is ${job.status}.`;
  }
}

export function renderJob(job: Job): string[] {
  const { summary, leftOut, stateDifferences, before } = job;
  const lines = [
    headline(job),
    ...(summary === null || job.nothingNew ? [] : ['', ...indented(summary), '']),
  ];
  if (leftOut.length > 0) {
    const why =
      job.strategy === 'verbatim' ? 'a tool call without its result, or the reverse' : 'opaque';
    lines.push(colors.yellow(`Left out (${why}): ${leftOut.join(', ')}`));
  }
  for (const { source, fields } of stateDifferences) {
    lines.push(
      colors.yellow(`State is not merged. On ${plain(source)} it differs in: ${fields.join(', ')}`),
    );
  }
  if (before !== null) {
    lines.push(
      colors.dim(
        `To undo: anabranch checkpoint restore ${before} --branch ${shellWord(job.branch)}`,
      ),
    );
  }
  return lines;
}
