export { openAiChat as aiSdk } from '../openai-chat.js';
