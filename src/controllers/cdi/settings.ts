import { z } from 'zod';

/** The release whose objects `desired/` describes. */
const RELEASE = 'v1.66.0';

/** Where that release keeps its CRDs. Nothing is fetched unless the settings say so. */
export const releaseCrdSource = {
  CDI_CRD_SOURCE: `https://raw.githubusercontent.com/kubevirt/containerized-data-importer/${RELEASE}/pkg/operator/resources/crds_generated.go`,
  CDI_CRD_SHA256: '3d7e6bd957b6157dd77d97321bc49a8791525d4c13460b0a44df1a6db0c1cc90',
};

export const pullPolicy = z.enum(['Always', 'IfNotPresent', 'Never']);

const image = (name: string): z.ZodDefault<z.ZodString> => z.string().default(`quay.io/kubevirt/${name}:${RELEASE}`);
const namespace = z.string().regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'it is not the name of a namespace');

export const settings = z.object({
  OPERATOR_VERSION: z
    .string()
    .regex(/^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/, 'it must fit in a label, as v1.66.0 does')
    .default(RELEASE),
  CONTROLLER_IMAGE: image('cdi-controller'),
  APISERVER_IMAGE: image('cdi-apiserver'),
  UPLOAD_PROXY_IMAGE: image('cdi-uploadproxy'),
  IMPORTER_IMAGE: image('cdi-importer'),
  CLONER_IMAGE: image('cdi-cloner'),
  UPLOAD_SERVER_IMAGE: image('cdi-uploadserver'),
  OVIRT_POPULATOR_IMAGE: image('cdi-importer'),
  VERBOSITY: z.string().regex(/^\d+$/, 'it is not a whole number').default('1'),
  PULL_POLICY: pullPolicy.default('IfNotPresent'),
  DEPLOY_CLUSTER_RESOURCES: z.stringbool().default(true),
  MONITORING_NAMESPACE: namespace.default('monitoring'),
  CDI_NAMESPACE: namespace.default('cdi'),
  CDI_CRD_SOURCE: z.string().optional(),
  CDI_CRD_SHA256: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[0-9a-f]{64}$/, 'write it as the 64 hex digits that sha256sum prints')
    .optional(),
});

export type Settings = z.output<typeof settings>;
