// The least that the Widget job can cost: two writes an object, with no read, watch or queue.
import { forEachWidget, send } from './bare-client.mjs';

await forEachWidget(async ({ name, value, path, configMaps, owner }) => {
  const configMap = { metadata: { name, ownerReferences: [owner] }, data: { value } };
  await send('POST', configMaps, { 'content-type': 'application/json' }, configMap);
  const status = { observedGeneration: 1 };
  await send('PATCH', `${path}/status`, { 'content-type': 'application/merge-patch+json' }, { status });
});
