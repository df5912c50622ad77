// The suite of LangGraph's makers, whole, against a running server.

import { randomUUID } from 'node:crypto';
import { beforeAll } from '@jest/globals';
import { deltaChannelHistoryTests, validate } from '@langchain/langgraph-checkpoint-validation';
import { AnabranchSaver } from '../../../libs/integrations/src/langgraph/index.js';
import { Deployment } from '../../support/deployment.js';

// The suite was written for vitest, whose soft assertions only go on after a failure.
globalThis.expect.soft = globalThis.expect;

let url;
beforeAll(async () => {
  ({ url } = await new Deployment().serve());
});

const initializer = {
  checkpointerName: 'AnabranchSaver',
  createCheckpointer: () => new AnabranchSaver({ url, prefix: `${randomUUID()}:` }),
};
validate(initializer);
deltaChannelHistoryTests(initializer);
