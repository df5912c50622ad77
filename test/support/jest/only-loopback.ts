import { networkInterfaces } from 'node:os';

if (Object.keys(networkInterfaces()).join() !== 'lo')
  throw new Error(
    'These tests run real agent clients. Start them with "npm run test:agents" or "npm run test:hosts".',
  );
