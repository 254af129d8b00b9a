import { lookup } from 'node:dns/promises';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, resolve, win32 } from 'node:path';
import { messageOf } from 'evenkeel';
import { type Cloud, CLOUDS_KEY, pathsIn, readCloud } from '../cloud/clouds-file.ts';
import { isPublicAddress } from '../../../toolkit/outbound/addresses.ts';
import { SetupError } from '../../../model/resource/errors.ts';

export interface RealCloud {
  /** The keys of its Secret. */
  files: Record<string, string>;
  /** For DESIGNATE_HOSTS. */
  hosts: string;
}

/** Reads a user's own clouds.yaml, and the certificates that the cloud's entry names. */
export async function readRealCloud(file: string, name: string): Promise<RealCloud> {
  try {
    const files: Record<string, string> = { [CLOUDS_KEY]: await readFile(file, 'utf8') };
    for (const path of await pathsIn(files, name)) {
      files[win32.basename(path)] = await readFile(resolve(dirname(file), path.replace(/^~(?=\/)/, homedir())), 'utf8');
    }
    return { files, hosts: await hostsOf(await readCloud(files, name)) };
  } catch (error) {
    throw new SetupError(`--clouds ${file}: ${messageOf(error)}`, { cause: error });
  }
}

/**
 * DESIGNATE_HOSTS guards against other people's Secrets. This file is the user's own, so the hosts that it names are
 * allowed.
 */
async function hostsOf({ authUrl, endpointOverride }: Cloud): Promise<string> {
  const urls = [authUrl, endpointOverride ?? authUrl].map((url) => new URL(url));
  const addresses = await Promise.all(urls.map(({ hostname }) => lookup(hostname.replaceAll(/[[\]]/g, ''))));
  const allowedAnyway =
    urls.every(({ protocol }) => protocol === 'https:') && addresses.every(({ address }) => isPublicAddress(address));
  return allowedAnyway ? '' : urls.map(({ hostname }) => hostname).join(',');
}
