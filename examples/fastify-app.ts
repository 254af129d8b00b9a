// A Fastify application with a route of its own, and an engine inside it. Run it with: node fastify-app.ts
import { createEngine } from 'evenkeel/engine';
import Fastify from 'fastify';
import widgets from './widget.ts';

const app = Fastify({ logger: true });
const engine = createEngine({ controllers: widgets, log: app.log });

app.get('/hello', () => ({ hello: 'world' }));
await app.register(engine.plugin, { prefix: '/operator' });
app.addHook('onClose', () => engine.stop());
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void app.close());

// Listening comes first, so that probes are answered while the engine waits for the API server or Redis.
const url = await app.listen({ host: process.env.HOST ?? '127.0.0.1', port: Number(process.env.PORT ?? 3000) });
app.log.info({ url }, `The dashboard is at ${engine.signInLink(`${url}/operator`)}`);
await engine.start();
