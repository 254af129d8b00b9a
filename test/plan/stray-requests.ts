import { defineController, Secret } from 'evenkeel';

const url = process.env.OUTSIDE_URL!;
await fetch(`${url}/loading`, { method: 'POST' }).catch(() => undefined);

/** Sends requests while it loads, without waiting for them, and after the plan is made. */
export default defineController({
  name: 'stray',
  resource: Secret,
  reconcile() {
    void fetch(`${url}/unawaited`, { method: 'POST' });
    process.once('beforeExit', () => void fetch(`${url}/late`, { method: 'POST' }));
  },
});
