export { SetupError } from '../resource/errors.ts';
export { createEngine } from '../runtime/create-engine.ts';
export type { Engine, EngineOptions, WebhookOptions } from '../runtime/public-types.ts';
