import { inCheckout } from '../folders.js';

/** The real Claude Code, which comes with the Claude Agent SDK. */
export const CLAUDE = inCheckout(
  `node_modules/@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}/claude`,
);
