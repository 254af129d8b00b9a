import type { Controller } from '../model/controller/controller.ts';

/** Each is loaded only when it is named. */
export const builtins: Record<string, () => Promise<{ default: Controller | readonly Controller[] }>> = {
  designate: () => import('../controllers/designate/index.ts'),
  dsci: () => import('../controllers/dsci/index.ts'),
  openstack: () => import('../controllers/openstack/index.ts'),
  cdi: () => import('../controllers/cdi/index.ts'),
};
