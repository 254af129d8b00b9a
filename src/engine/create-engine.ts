import { programVersion } from './code-version.ts';
import { configOf, type InternalOptions } from './config.ts';
import { Engine } from './engine.ts';
import type { Engine as PublicEngine, EngineOptions } from './public-types.ts';

/** `createEngine`, as this package's commands and test kit see it: with the parts that are no public API. @internal */
export function createInternalEngine(options: InternalOptions): Engine {
  const config = configOf(options);
  return new Engine(config, options.codeVersion ?? programVersion([...config.controllers.keys()]));
}

/** Checks the options and the controllers' settings, and throws a `SetupError` if one is wrong. It connects to nothing. */
export const createEngine: (options: EngineOptions) => PublicEngine = createInternalEngine;
