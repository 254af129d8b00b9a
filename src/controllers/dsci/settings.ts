import { hostList } from 'evenkeel';
import { z } from 'zod';

const platform = z.enum(['OpenDataHub', 'SelfManagedRHOAI', 'ManagedRHOAI']);

export const settings = z.object({
  DSCI_PLATFORM: platform.optional().describe('Unset: detected from what is installed.'),
  DSCI_NETWORK_POLICY: z
    .enum(['restricted', 'open'])
    .default('restricted')
    .describe('Who may connect to the applications namespace.'),
  DSCI_MANIFESTS_DIR: z.string().optional().describe('The manifest tree for a resource that names no URI.'),
  DSCI_MANIFEST_HOSTS: hostList.describe('The only hosts to download manifests from. Empty: any public https host.'),
});

export type Settings = z.output<typeof settings>;
export type Platform = z.output<typeof platform> | 'Unknown';
