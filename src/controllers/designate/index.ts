import { designateController } from './designate-controller.ts';
import { zoneController } from './zone-controller.ts';

export { Designate, Zone } from './resources.ts';

export default [designateController, zoneController];
