import { availableParallelism } from 'node:os';

const common = {
  setupFilesAfterEnv: ['<rootDir>/test/support/jest/setup.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  roots: ['<rootDir>/apps', '<rootDir>/libs', '<rootDir>/test'],
  transform: {
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2022',
          // As in tsconfig.json, so that the server can run inside a test.
          parser: { syntax: 'typescript', decorators: true },
          transform: {
            legacyDecorator: true,
            decoratorMetadata: true,
            useDefineForClassFields: false,
          },
        },
        module: { type: 'es6' },
      },
    ],
  },
  modulePathIgnorePatterns: ['<rootDir>/test/hosts/tools/'],
  moduleNameMapper: {
    '^#(access|client|contract|domain|event-log|formats|hosts|json|mcp|projections|session-store|sqlite|summarizer|terminal)$':
      '<rootDir>/libs/$1/src/index.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
};

/** Real agent clients run only where `test/offline.sh` has cut them off from every network. */
const agents = {
  ...common,
  displayName: 'agents',
  testMatch: ['**/test/agents/**/*.spec.ts'],
  setupFiles: ['<rootDir>/test/support/jest/only-loopback.ts'],
};

/** These need `test/hosts/install.sh`, so `npm test` leaves them out. */
const hosts = {
  ...agents,
  displayName: 'hosts',
  testMatch: ['**/test/hosts/*.spec.ts', '**/test/hosts/*/*.spec.ts'],
};

export default {
  // A deadline for a test that hangs. No test measures time.
  testTimeout: 300_000,
  // Jest would leave a core free, and so run one file at a time on a machine with two.
  maxWorkers: Math.min(availableParallelism(), 8),
  // A worker with a large heap needs more than the usual half second to end.
  workerGracefulExitTimeout: 10_000,
  globalTeardown: '<rootDir>/test/support/jest/what-ran-reporter.js',
  projects: process.env.ANABRANCH_TEST_OFFLINE
    ? [{ agents, hosts }[process.env.ANABRANCH_TEST_OFFLINE]]
    : [
        {
          ...common,
          displayName: 'parts',
          testMatch: ['**/{apps,libs,test/contract}/**/*.spec.ts'],
        },
        {
          ...common,
          displayName: 'embedded',
          testMatch: ['**/test/{api,compat,process/cli,process/server}/**/*.spec.ts'],
        },
        { ...common, displayName: 'console', testMatch: ['**/test/console/*.spec.ts'] },
        { ...common, displayName: 'faults', testMatch: ['**/test/faults/**/*.spec.ts'] },
        {
          ...common,
          displayName: 'fleet',
          testMatch: [
            '**/test/process/fleet/*.spec.ts',
            '**/test/api/history/branches.spec.ts',
            '**/test/api/history/compactions.spec.ts',
            '**/test/api/history/continuity.spec.ts',
            '**/test/api/history/merges.spec.ts',
            '**/test/api/history/messages.spec.ts',
            '**/test/api/history/model.spec.ts',
            '**/test/api/history/reading.spec.ts',
            '**/test/api/history/sessions.spec.ts',
            '**/test/api/history/undo.spec.ts',
            '**/test/process/server/whole-runs.spec.ts',
            '**/test/api/imports/importing-again.spec.ts',
            '**/test/api/imports/log-imports.spec.ts',
            '**/test/api/imports/transcripts.spec.ts',
            '**/test/api/providers/instances.spec.ts',
            '**/test/api/service/audit.spec.ts',
            '**/test/api/service/bundles.spec.ts',
            '**/test/api/service/catalog.spec.ts',
            '**/test/api/service/client.spec.ts',
            '**/test/api/service/data-rules.spec.ts',
            '**/test/api/service/effects.spec.ts',
            '**/test/process/server/erasure.spec.ts',
            '**/test/api/service/live.spec.ts',
            '**/test/api/service/refusals.spec.ts',
            '**/test/api/service/route-access.spec.ts',
            '**/test/api/service/tokens.spec.ts',
            '**/test/api/summaries/llm-summaries.spec.ts',
            '**/test/api/summaries/own-summaries.spec.ts',
            '**/test/api/summaries/unmerged-work.spec.ts',
            '**/test/compat/newer-release.spec.ts',
            '**/test/process/cli/commands.spec.ts',
            '**/test/process/cli/continuity.spec.ts',
            '**/test/faults/job-faults.spec.ts',
            '**/test/api/history/known-faults.spec.ts',
            '**/test/process/server/operations.spec.ts',
          ],
          globals: { ON_FLEET_STORES: true },
        },
      ],
};
