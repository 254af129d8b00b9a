import { ConfigMap, defineController } from 'evenkeel';

/** Only a gateway loads it. The benchmark records the runs itself. */
export default defineController({ resource: ConfigMap, reconcile() {} });
