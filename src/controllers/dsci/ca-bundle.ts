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
  if (!pem.endsWith('-----END CERTIFICATE-----')) return 'has text after its last certificate';
  // `readCertificates` forgives any layout, but pods get the text as it is, and OpenSSL would skip such a certificate.
  const delimiters = pem.split('\n').filter((line) => /-----(BEGIN|END) /.test(line));
  if (delimiters.every((line) => /^-----(BEGIN|END) CERTIFICATE-----\s*$/.test(line))) return undefined;
  return 'must have each BEGIN and END on a line of its own, with no indentation. In YAML, write it after "|"';
}
