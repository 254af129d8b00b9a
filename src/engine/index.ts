export { SetupError } from '../model/resource/errors.ts';
export { createEngine } from './create-engine.ts';
export type { Engine, EngineOptions, WebhookOptions } from './public-types.ts';
