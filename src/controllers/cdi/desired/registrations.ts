// The APIService and webhook configurations that register `cdi-apiserver`. Each gets its CA bundle when it is applied.
import type { V1MutatingWebhook, V1ValidatingWebhook } from '@kubernetes/client-node';
import { isRecord, MutatingWebhookConfiguration, ValidatingWebhookConfiguration, type Wire } from 'evenkeel';
import { APIService, CDI_GROUP, UPLOAD_GROUP } from '../kinds.ts';
import { COMPONENT_LABEL, type Desired, want } from './object.ts';
import { API_SERVICE } from './workloads.ts';

/** The one registration that users can turn off. */
export const PVC_WEBHOOK = 'cdi-api-pvc-mutate';
export const UPLOAD_API = `v1beta1.${UPLOAD_GROUP}`;

const WRITES = ['CREATE', 'UPDATE'];
const labels = { [COMPONENT_LABEL]: API_SERVICE };

export function registrations(namespace: string): Desired[] {
  const service = { namespace, name: API_SERVICE, port: 443 };
  const webhook = (path: string, operations: string[], resources: string[]): Wire<V1ValidatingWebhook> => ({
    name: `${path}.${CDI_GROUP}`,
    clientConfig: { service: { ...service, path: `/${path}` } },
    rules: [{ apiGroups: [CDI_GROUP], apiVersions: ['v1beta1'], operations, resources, scope: '*' }],
    // No namespaceSelector: some clouds set their own, which must stay.
    objectSelector: {},
    failurePolicy: 'Fail',
    matchPolicy: 'Exact',
    sideEffects: 'None',
    timeoutSeconds: 30,
    admissionReviewVersions: ['v1', 'v1beta1'],
  });

  return [
    want(APIService, {
      metadata: { name: UPLOAD_API, labels },
      spec: { group: UPLOAD_GROUP, version: 'v1beta1', groupPriorityMinimum: 1000, versionPriority: 15, service },
    }),
    validating('cdi-api-datavolume-validate', webhook('datavolume-validate', WRITES, ['datavolumes'])),
    validating('cdi-api-dataimportcron-validate', webhook('dataimportcron-validate', WRITES, ['dataimportcrons'])),
    validating(
      'cdi-api-populator-validate',
      webhook('populator-validate', WRITES, ['volumeimportsources', 'volumeuploadsources']),
    ),
    validating('objecttransfer-api-validate', webhook('objecttransfer-validate', WRITES, ['objecttransfers'])),
    validating('cdi-api-validate', { ...webhook('cdi-validate', ['DELETE'], ['cdis']), failurePolicy: 'Ignore' }),
    mutating('cdi-api-datavolume-mutate', webhook('datavolume-mutate', WRITES, ['datavolumes'])),
    mutating(PVC_WEBHOOK, {
      ...webhook('pvc-mutate', [], []),
      rules: [
        {
          apiGroups: [''],
          apiVersions: ['v1'],
          operations: ['CREATE'],
          resources: ['persistentvolumeclaims'],
          scope: '*',
        },
      ],
      objectSelector: { matchLabels: { 'cdi.kubevirt.io/applyStorageProfile': 'true' } },
      timeoutSeconds: 10,
      admissionReviewVersions: ['v1'],
    }),
  ];
}

/** Sets the CA bundle of an APIService or a webhook configuration, in place. */
export function setCaBundle(registration: object, pem: string): void {
  const { spec, webhooks = [] } = registration as { spec?: unknown; webhooks?: Partial<V1ValidatingWebhook>[] };
  for (const client of [spec, ...webhooks.map(({ clientConfig }) => clientConfig)]) {
    if (isRecord(client)) client.caBundle = Buffer.from(pem).toString('base64');
  }
}

function validating(name: string, webhook: Wire<V1ValidatingWebhook>): Desired {
  return want(ValidatingWebhookConfiguration, { metadata: { name, labels }, webhooks: [webhook] });
}

function mutating(name: string, webhook: Wire<V1MutatingWebhook>): Desired {
  return want(MutatingWebhookConfiguration, {
    metadata: { name, labels },
    webhooks: [{ ...webhook, reinvocationPolicy: 'Never' }],
  });
}
