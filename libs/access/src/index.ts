export * from './access.js';
export { signToken, TokenVerifier, type TokenSettings } from './tokens.js';
export { tokenSettings, type GivenTokenSettings } from './token-settings.js';
