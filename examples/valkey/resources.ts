import { ageColumn, defineResource, readyColumn } from 'evenkeel';
import { z } from 'zod';

export const Valkey = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Valkey',
  spec: z.object({
    image: z.string().min(1).default('docker.io/valkey/valkey:9.1.0-alpine'),
    replicas: z.int().min(0).max(9).default(1).describe('How many servers follow the primary.'),
    config: z.record(z.string(), z.string()).default({}).describe('Directives of valkey.conf.'),
    storage: z.string().default('1Gi').describe("The size of each server's volume. It cannot be changed."),
  }),
  status: z.object({ primary: z.string().describe('The pod that takes writes.') }),
  columns: [readyColumn, { name: 'Primary', jsonPath: '.status.primary' }, ageColumn],
});

export const ValkeyBackup = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'ValkeyBackup',
  spec: z.object({
    valkey: z.string().min(1),
    claimName: z.string().min(1).describe("The volume claim that gets NAME.rdb, where NAME is this backup's."),
  }),
  status: z.object({ bytes: z.int().describe('Written so far.'), completedAt: z.string() }),
  columns: [readyColumn, { name: 'Bytes', jsonPath: '.status.bytes', type: 'integer' }, ageColumn],
});
