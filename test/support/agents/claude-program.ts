import { inCheckout } from '../folders.js';

/** The real Claude Code, which `test/agents/install.sh` installs with the Claude Agent SDK. */
export const CLAUDE = inCheckout(
  `test/agents/node_modules/@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}/claude`,
);
