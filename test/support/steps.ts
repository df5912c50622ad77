import { stepsIn } from '../../libs/summarizer/src/calls/steps.js';
import { convertTextActions } from '../../libs/summarizer/src/calls/text-actions/convert.js';
import { call, result } from './messages.js';
import { thread } from './summaries.js';

export const stepsOf = (messages, options) =>
  stepsIn(convertTextActions(thread(messages, options).messages));

/** Builds a tool call and its result. */
export const used = (name, input, output) => [call('a', name, input), result('a', output)];

export const ran = (command, output = '') => used('bash', { command }, output);

/** Returns the last change that the steps made to each file, by its path. */
export const changesIn = (steps) =>
  Object.fromEntries(
    steps.flatMap(({ files }) =>
      files.filter(({ change }) => change).map(({ path, change }) => [path, change]),
    ),
  );
