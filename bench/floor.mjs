// The least that the Widget job can cost: two writes an object, with no read, watch or queue.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';

const { server, ca, token, widgets } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const agent = new Agent({ keepAlive: true, ca });

/** Resolves when the reply has ended, which is never read. */
function send(method, path, headers, body) {
  return new Promise((resolve, reject) => {
    const options = { method, agent, headers: { authorization: `Bearer ${token}`, ...headers } };
    request(server + path, options, (reply) => {
      reply
        .resume()
        .on('end', () => (reply.statusCode < 300 ? resolve() : reject(new Error(`${path}: ${reply.statusCode}`))));
    })
      .on('error', reject)
      .end(JSON.stringify(body));
  });
}

/** Does `work` for every Widget, 32 at a time, and then stays alive to be measured, as the controllers do. */
async function forEachWidget(work) {
  async function drain() {
    for (let widget; (widget = widgets.pop());) {
      const { name, namespace, uid } = widget;
      await work({
        ...widget,
        path: `/apis/bench.example.com/v1/namespaces/${namespace}/widgets/${name}`,
        configMaps: `/api/v1/namespaces/${namespace}/configmaps`,
        owner: { apiVersion: 'bench.example.com/v1', kind: 'Widget', name, uid, controller: true },
      });
    }
  }
  await Promise.all(Array.from({ length: 32 }, drain));
  setInterval(() => undefined, 60_000);
}

await forEachWidget(async ({ name, value, path, configMaps, owner }) => {
  const configMap = { metadata: { name, ownerReferences: [owner] }, data: { value } };
  await send('POST', configMaps, { 'content-type': 'application/json' }, configMap);
  const status = { observedGeneration: 1 };
  await send('PATCH', `${path}/status`, { 'content-type': 'application/merge-patch+json' }, { status });
});
