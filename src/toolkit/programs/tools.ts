import { SetupError } from '../../model/resource/errors.ts';
import { provideTools, type Tool, ToolError } from './toolchain.mjs';

export type { Tool };

/** The path of each program: from `KUBEBUILDER_ASSETS`, PATH or the cache, else installed into the cache now. */
export async function findTools<Name extends Tool>(names: readonly Name[]): Promise<Record<Name, string>> {
  try {
    return await provideTools(names);
  } catch (error) {
    throw error instanceof ToolError ? new SetupError(error.message, { cause: error }) : error;
  }
}

export async function findTool(name: Tool): Promise<string> {
  return (await findTools([name]))[name];
}
