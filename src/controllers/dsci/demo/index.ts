import { Addon } from '../kinds.ts';
import { OPERATOR_NAMESPACE } from '../platform.ts';
import { DSCInitialization } from '../resource.ts';
import type { Demo, DemoContext } from '../../../testing/demo/demo.ts';
import { openShiftCrds, router } from './openshift.ts';
import { monitoringSecrets } from './samples.ts';
import { sampleTree, writeTree } from './tree.ts';

const NAME = 'default-dsci';
const APP = 'opendatahub';
const MON = 'opendatahub-monitoring';

/** A managed cluster with monitoring, which is the most that the controller does. */
export default async function prepare({ directory }: DemoContext): Promise<Demo> {
  await writeTree(directory, await sampleTree());
  return {
    crds: openShiftCrds,
    standIns: [router],
    simulated: ['OpenShift'],
    settings: { DSCI_MANIFESTS_DIR: directory },
    samples: [
      { apiVersion: Addon.apiVersion, kind: Addon.kind, metadata: { name: 'managed-odh' } },
      ...[OPERATOR_NAMESPACE, MON].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
      ...monitoringSecrets(MON),
      {
        apiVersion: DSCInitialization.apiVersion,
        kind: DSCInitialization.kind,
        metadata: { name: NAME },
        spec: { applicationsNamespace: APP, monitoring: { managementState: 'Managed', namespace: MON } },
      },
    ],
    isReady: async (cluster) => (await cluster.get(DSCInitialization, { name: NAME }))?.status?.phase === 'Ready',
    hints: [
      { purpose: 'The phase of the Open Data Hub set-up', kubectl: 'get dsci' },
      { purpose: 'The monitoring stack that it installed', kubectl: `get deployments,routes,secrets -n ${MON}` },
      { purpose: 'Delete its network policy, which comes back', kubectl: `delete networkpolicy ${APP} -n ${APP}` },
    ],
  };
}
