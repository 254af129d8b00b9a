import type { PrepareDemo } from './demo.ts';

/** By the name of the built-in controller, as in `designate: () => import('./designate/index.ts')`. */
export const demos: Record<string, () => Promise<{ default: PrepareDemo }>> = {};
