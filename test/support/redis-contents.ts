/** The keys whose name or contents mention `text`. BullMQ's short ring of recent events aside. */
export async function tracesOf({ redis: { client } }, text: string): Promise<string[]> {
  const read = {
    string: (key) => client.get(key),
    hash: (key) => client.hgetall(key),
    list: (key) => client.lrange(key, 0, -1),
    set: (key) => client.smembers(key),
    zset: (key) => client.zrange(key, 0, -1),
  };
  const keys: string[] = await client.keys('*');
  const contents = await Promise.all(
    keys.map(async (key) => JSON.stringify([key, await read[await client.type(key)]?.(key)])),
  );
  return keys.filter((_, index) => contents[index]!.includes(text));
}
