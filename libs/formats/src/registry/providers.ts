// The providers that a context can be rendered for. To add one, write a `RequestWriter` in its format's folder.

import type { Steps } from '#domain';
import { anthropicRequest } from '../anthropic/request.js';
import type { Source } from '../core/source.js';
import { openAiRequest } from '../openai-chat/request.js';
import { renderWith, type Rendered } from '../render/render.js';
import type { Repairs } from '../render/repairs.js';

const WRITERS = { anthropic: anthropicRequest, 'openai-chat': openAiRequest };

export type Provider = keyof typeof WRITERS;

export const PROVIDERS = Object.keys(WRITERS) as readonly Provider[];

export const isProvider = (format: string): format is Provider => Object.hasOwn(WRITERS, format);

export const renderFor = (
  provider: Provider,
  sources: readonly Source[],
  state: string,
  repairs: Repairs,
): Steps<Rendered> => renderWith(WRITERS[provider], sources, state, repairs);
