import { caBundleController } from './ca-bundle-controller.ts';
import { dsciController } from './controller.ts';

export { DSCInitialization } from './resource.ts';

export default [dsciController, caBundleController];
