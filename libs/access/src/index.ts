export * from './access.js';
export type { Lineage } from './lineage.js';
export * from './minting.js';
export * from './revocation.js';
export { looksLikeToken, signToken, TokenVerifier, type TokenSettings } from './tokens.js';
export { tokenSettings, type GivenTokenSettings } from './token-settings.js';
