// Requests on kept-alive connections and nothing else, for the programs that show what the API calls alone cost.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';

const { server, ca, token, widgets, version } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const agent = new Agent({ keepAlive: true, ca });

/** Of the last Widget that was created. */
export { version };

/** Resolves when the reply has ended, which is never read. */
export function send(method, path, headers, body) {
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
export async function forEachWidget(work) {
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
