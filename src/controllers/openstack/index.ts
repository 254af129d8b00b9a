import { clientController } from './client/controller.ts';
import { controlPlaneController } from './control-plane/controller.ts';
import { versionController } from './version/controller.ts';

export default [controlPlaneController, versionController, clientController];
