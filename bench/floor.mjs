// The least that the Widget job can cost: two writes an object on kept-alive connections, with no read, watch or queue.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';

const { server, ca, token, widgets } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const agent = new Agent({ keepAlive: true, ca });

function send(method, path, type, body) {
  return new Promise((resolve, reject) => {
    const headers = { authorization: `Bearer ${token}`, 'content-type': type };
    request(server + path, { method, agent, headers }, (reply) => {
      reply
        .resume()
        .on('end', () => (reply.statusCode < 300 ? resolve() : reject(new Error(`${path}: ${reply.statusCode}`))));
    })
      .on('error', reject)
      .end(JSON.stringify(body));
  });
}

async function drain() {
  for (let widget; (widget = widgets.pop());) {
    const { name, namespace, uid, value } = widget;
    const ownerReferences = [{ apiVersion: 'bench.example.com/v1', kind: 'Widget', name, uid, controller: true }];
    await send('POST', `/api/v1/namespaces/${namespace}/configmaps`, 'application/json', {
      metadata: { name, ownerReferences },
      data: { value },
    });
    await send(
      'PATCH',
      `/apis/bench.example.com/v1/namespaces/${namespace}/widgets/${name}/status`,
      'application/merge-patch+json',
      { status: { observedGeneration: 1 } },
    );
  }
}

await Promise.all(Array.from({ length: 32 }, drain));
// Stays alive to be measured, as the others do.
setInterval(() => undefined, 60_000);
