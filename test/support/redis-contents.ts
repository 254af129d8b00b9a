import { keySpaceOf } from '../../src/queue/keys.ts';

/** The keys whose name or contents mention `text`, apart from BullMQ's bounded record of recent jobs. */
export async function tracesOf({ redis: { client } }, text: string): Promise<string[]> {
  const read = {
    string: (key) => client.get(key),
    hash: (key) => client.hgetall(key),
    list: (key) => client.lrange(key, 0, -1),
    set: (key) => client.smembers(key),
    zset: (key) => client.zrange(key, 0, -1),
  };
  const keys: string[] = (await client.keys('*')).filter((key) => !key.includes(':jobs:'));
  const contents = await Promise.all(
    keys.map(async (key) => JSON.stringify([key, await read[await client.type(key)]?.(key)])),
  );
  return keys.filter((_, index) => contents[index]!.includes(text));
}

/** The name of one of a controller's keys, for a test that must reach past the queue's own interface. */
export const queueKey = (controller: string, name: string, prefix = 'evenkeel') =>
  keySpaceOf(prefix, controller).base + name;
