/** A DKIM key of 400 characters, which is longer than one string of a TXT record. */
export const DKIM = `v=DKIM1; k=rsa; p=${'MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8A+/'.repeat(12)}`.slice(0, 400);
const FINGERPRINT = '0123456789ABCDEF'.repeat(4);

/** Records as people type them, and what `dig` prints for each. `ZONE` stands for the zone's domain, with no final dot. */
export const SAMPLES: [name: string, type: string, records: string[], served: string[]][] = [
  ['@', 'A', ['192.0.2.1', ' 192.0.2.2 ', '192.0.2.1'], ['192.0.2.1', '192.0.2.2']],
  ['*.Dev', 'aaaa', ['2001:DB8:0:0::1'], ['2001:db8::1']],
  ['WWW.ZONE', 'Cname', ['@'], ['ZONE.']],
  ['ZONE.', 'MX', ['10  Mail.Example.com', '20 mx.example.org.'], ['10 mail.example.com.', '20 mx.example.org.']],
  ['nomail', 'MX', ['0 .'], ['0 .']],
  ['key._domainkey', 'TXT', [`${DKIM}\n`], [`"${DKIM.slice(0, 253)}" "${DKIM.slice(253)}"`]],
  [
    'note',
    'txt',
    ['say "hi" ; C:\\dir é', '"v=spf1 \\"a\\" -all"', 'a;b'],
    ['"a;b"', '"say \\"hi\\" ; C:\\\\dir \\195\\169"', '"v=spf1 \\"a\\" -all"'],
  ],
  ['_sip._TCP', 'SRV', ['10 5 5060 sip.example.com'], ['10 5 5060 sip.example.com.']],
  ['team', 'NS', ['NS.example.org'], ['ns.example.org.']],
  ['10', 'PTR', ['host.example.com'], ['host.example.com.']],
  [
    '@',
    'CAA',
    ['0 ISSUE "LetsEncrypt.org"', '0 iodef "https://example.com"', '0 iodef mailto:security@example.com'],
    ['0 iodef "https://example.com/"', '0 iodef "mailto:security@example.com"', '0 issue "letsencrypt.org"'],
  ],
  ['host', 'SSHFP', [`4 2 ${FINGERPRINT.slice(0, 56)} ${FINGERPRINT.slice(56)}`], [`4 2 ${FINGERPRINT}`]],
];

export const inZone = (text: string, domain: string) => text.replace('ZONE', domain.slice(0, -1));
