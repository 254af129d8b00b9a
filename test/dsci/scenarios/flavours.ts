// The definitions that the scenarios run on: ours, and the real ones when EVENKEEL_UPSTREAM names their folder.
import { readdir, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { parseYaml } from 'evenkeel';
import { DataScienceCluster, Group } from '../../../src/controllers/dsci/kinds.ts';
import { openShiftCrds } from '../../../src/controllers/dsci/demo/openshift.ts';
import { type Files, sampleTree } from '../../../src/controllers/dsci/demo/tree.ts';
import { standInCrd } from '../../../src/testing/demo/stand-in-crd.ts';

export type Version = 'v1alpha1' | 'v1' | 'v2';

export interface Flavour {
  name: string;
  /** The served versions, the stored one first. */
  versions: Version[];
  /** Empty for our own. */
  crds: object[];
  /** Another flavour has the same tree and OpenShift CRDs, so slow scenarios that depend only on those are left to it. */
  isRepeat?: boolean;
  openShiftCrds: object[];
  dataScienceClusterCrd: object;
  tree: Files;
  samples: { v1alpha1: any; v2: any };
}

export const apiVersionOf = (version: Version) => `dscinitialization.opendatahub.io/${version}`;

const sample = (version: Version, name: string, spec: object) => ({
  apiVersion: apiVersionOf(version),
  kind: 'DSCInitialization',
  metadata: { name },
  spec,
});

const ours: Flavour = {
  name: 'our CRD',
  versions: ['v2', 'v1', 'v1alpha1'],
  crds: [],
  openShiftCrds,
  dataScienceClusterCrd: standInCrd(DataScienceCluster),
  tree: await sampleTree(),
  samples: {
    v1alpha1: sample('v1alpha1', 'first', { applicationsNamespace: 'hub', monitoring: { enabled: false } }),
    v2: sample('v2', 'latest', {
      applicationsNamespace: 'apps',
      monitoring: { managementState: 'Managed', namespace: 'watchtower', metrics: {} },
      trustedCABundle: { managementState: 'Managed', customCABundle: '' },
    }),
  },
};

export async function filesIn(root: string): Promise<Files> {
  const files: Files = {};
  for (const entry of await readdir(root, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) files[relative(root, path)] = await readFile(path, 'utf8');
  }
  return files;
}

async function upstream(root: string): Promise<Flavour[]> {
  const load = async (path: string): Promise<any> => (await parseYaml(await readFile(join(root, path), 'utf8')))[0];
  const platform = (crd: any) => load(`crds/platform/${crd.metadata.name}.yaml`);
  const platformCrds = await Promise.all(openShiftCrds.map(platform));
  // The published file is itself a stand-in, and has the wrong scope.
  platformCrds.find(({ spec }) => spec.names.kind === Group.kind).spec.scope = 'Cluster';
  const shared = {
    openShiftCrds: platformCrds,
    dataScienceClusterCrd: await platform(ours.dataScienceClusterCrd),
    tree: await filesIn(join(root, 'manifests/2023-10')),
    samples: { v1alpha1: await load('samples/v1alpha1-default.yaml'), v2: await load('samples/v2-default-dsci.yaml') },
  };
  const crd = (folder: string) => load(`crds/${folder}/dscinitializations.dscinitialization.opendatahub.io.yaml`);
  return [
    { ...shared, name: 'the real v1alpha1 CRD', versions: ['v1alpha1'], crds: [await crd('v1alpha1')], isRepeat: true },
    { ...shared, name: 'the real v2 CRD', versions: ['v2', 'v1'], crds: [await crd('current')] },
  ];
}

const { EVENKEEL_UPSTREAM } = process.env;
export const flavours = [ours, ...(EVENKEEL_UPSTREAM ? await upstream(join(EVENKEEL_UPSTREAM, 'dsci')) : [])];
