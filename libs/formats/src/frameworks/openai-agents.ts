export { openAiChat as openAiAgents } from '../openai-chat.js';
