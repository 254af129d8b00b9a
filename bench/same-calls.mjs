// What evenkeel asks of the API server for the Widget job, with no engine behind it: no reply is parsed, nothing queued.
import { forEachWidget, send, version } from './bare-client.mjs';

const metadataOnly = { accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1' };
const writing = 'fieldManager=bare&fieldValidation=Ignore';
const widgets = '/apis/bench.example.com/v1/widgets';

await send('GET', widgets);
void send('GET', `${widgets}?watch=true&resourceVersion=${version}`);
void send('GET', `/api/v1/configmaps?watch=true&resourceVersion=${version}`, metadataOnly);

await forEachWidget(async ({ name, value, resourceVersion, path, configMaps, owner }) => {
  await send('GET', path);
  await send(
    'PATCH',
    `${configMaps}/${name}?force=true&${writing}`,
    { ...metadataOnly, 'content-type': 'application/apply-patch+yaml' },
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name, resourceVersion: '1', ownerReferences: [{ ...owner, blockOwnerDeletion: true }] },
      data: { value },
    },
  );
  const ready = { type: 'Ready', status: 'True', reason: 'Reconciled', message: '', observedGeneration: 1 };
  const conditions = [{ ...ready, lastTransitionTime: new Date().toISOString() }];
  await send(
    'PATCH',
    `${path}/status?${writing}`,
    { 'content-type': 'application/merge-patch+json' },
    { metadata: { resourceVersion }, status: { observedGeneration: 1, conditions } },
  );
});
