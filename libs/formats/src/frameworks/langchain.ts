export { openAiChat as langChain } from '../openai-chat.js';
