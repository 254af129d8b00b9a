import { designateController } from './designate-controller.ts';
import { recordSetController } from './records/controller.ts';
import { zoneController } from './zone-controller.ts';

export { RecordSet } from './records/resource.ts';
export { Designate, Zone } from './resources.ts';

export default [designateController, zoneController, recordSetController];
