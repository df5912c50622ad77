export { openAiChat as aiSdkUi } from '../openai-chat.js';
