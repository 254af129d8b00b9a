import { type CertificateInfo, readCertificates, salvageCertificates } from './certificate.ts';

export interface BundleUpdate {
  /** The bundle as it stands. Whatever is damaged in it is dropped. */
  previous?: string | undefined;
  /** PEM texts to trust as well. A block in them that is not a certificate throws `InvalidCertificate`. */
  add: readonly string[];
  /** Put `# <issuer's common name>` above each certificate. */
  comments?: boolean;
  now?: Date;
}

/**
 * A trust bundle in which old CAs stay until they expire, so that what they signed goes on verifying.
 * Each certificate appears once, in the order in which it arrived: repeating an update gives the same text.
 */
export function updateBundle({ previous = '', add, comments = false, now = new Date() }: BundleUpdate): string {
  const certificates = [...salvageCertificates(previous), ...add.flatMap((pem) => readCertificates(pem))];
  const entries = certificates
    .filter(({ notAfter }) => notAfter > now)
    .map((certificate) => (comments ? comment(certificate) : '') + certificate.pem);
  return [...new Set(entries)].join('');
}

/** The name is somebody else's text: it must not end the line or open a block. */
function comment({ issuerCommonName }: CertificateInfo): string {
  return `# ${issuerCommonName.replaceAll(/\p{Cc}|-{5,}/gu, ' ')}\n`;
}
