import { messageOf, readCertificates } from 'evenkeel';
import type { Dsci } from './resource.ts';

export const CA_BUNDLE_FIELD = 'spec.trustedCABundle.customCABundle';

/** Why the resource's own certificates cannot be handed out, if they are to be and cannot. */
export function caBundleProblem({ trustedCABundle }: Dsci['spec']): string | undefined {
  const pem = trustedCABundle?.managementState === 'Managed' && trustedCABundle.customCABundle?.trim();
  if (!pem) return undefined;
  try {
    if (readCertificates(pem).length === 0) return 'holds no PEM certificate';
  } catch (error) {
    return messageOf(error);
  }
  return pem.endsWith('-----END CERTIFICATE-----') ? undefined : 'has text after its last certificate';
}
