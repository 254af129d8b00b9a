import type { PrepareDemo } from '../testing/demo/demo.ts';

/** By the name of the built-in controller. */
export const demos: Record<string, () => Promise<{ default: PrepareDemo }>> = {
  designate: () => import('../controllers/designate/demo/index.ts'),
  dsci: () => import('../controllers/dsci/demo/index.ts'),
  openstack: () => import('../controllers/openstack/demo/index.ts'),
  cdi: () => import('../controllers/cdi/demo/index.ts'),
};
