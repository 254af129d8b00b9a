import type { PrepareDemo } from './demo.ts';

/** By the name of the built-in controller. */
export const demos: Record<string, () => Promise<{ default: PrepareDemo }>> = {
  designate: () => import('./designate/index.ts'),
  dsci: () => import('./dsci/index.ts'),
  openstack: () => import('./openstack/index.ts'),
  cdi: () => import('./cdi/index.ts'),
};
