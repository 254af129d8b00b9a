import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { vi } from 'vitest';
import { onFreePort } from '../../src/toolkit/programs/ports.ts';
import { Program } from '../../src/toolkit/programs/program.ts';
import { findTool } from '../../src/toolkit/programs/tools.ts';
import { startValkey, type Valkey } from '../../src/toolkit/programs/valkey.ts';

/** Gives a Valkey a replica, and a Sentinel that promotes it once the first has been away for `downAfterMs`. */
export async function startSentinel(primary: Valkey, directory: string, downAfterMs = 2000) {
  const { password } = new URL(primary.url);
  const admin = new Redis(primary.url);
  await admin.config('SET', 'repl-diskless-sync-delay', '0');
  const login = ['--requirepass', password, '--masterauth', password];
  const replica = await startValkey({
    args: ['--replicaof', '127.0.0.1', `${primary.port}`, ...login, '--dir', directory],
  });
  await vi.waitUntil(async () => (await admin.info('replication')).includes('state=online'), 60_000);
  admin.disconnect();

  return onFreePort(async (port) => {
    const config = join(directory, 'sentinel.conf');
    const settings = [
      `monitor main 127.0.0.1 ${primary.port} 1`,
      `auth-pass main ${password}`,
      `down-after-milliseconds main ${downAfterMs}`,
      'failover-timeout main 5000',
    ].map((line) => `sentinel ${line}`);
    writeFileSync(config, [`port ${port}`, 'bind 127.0.0.1', 'requirepass sentry', ...settings].join('\n'));
    const sentinel = new Program(await findTool('valkey-server'), [config, '--sentinel'], { env: { LC_ALL: 'C' } });
    await sentinel.waitUntil(() => sentinel.log.includes('+slave'), 20);
    return {
      url: `redis+sentinel://:${password}@127.0.0.1:${port}/main`,
      sentinelPassword: 'sentry',
      async givesUpAfter(ms: number) {
        const client = new Redis({ port, host: '127.0.0.1', password: 'sentry' });
        await client.call('SENTINEL', 'SET', 'main', 'down-after-milliseconds', ms);
        client.disconnect();
      },
      stop: () => Promise.all([sentinel.stop(), replica.stop()]),
    };
  });
}
