/** Any of these in a key makes its value secret, whatever else the key says. */
const SECRET_WORD = /pass|pwd|secret|token|key|credential|private/i;

/** A key that ends in one of these words, as `POSTGRES_USER` and `dbHost` do, says where to connect or as whom. */
const PUBLIC_WORDS = new Set(
  `user username login name namespace database db dbname schema host hostname server address addr port protocol scheme
   url uri endpoint region zone bucket domain project tenant realm cluster context interface type kind provider engine
   driver version mode sslmode level timeout pguser pghost pgport pgdatabase pgsslmode`.split(/\s+/),
);

/** Names, mail addresses, hosts with ports, and lists of them. */
const NAMES = /^[\w.,:@[\] -]*$/;
/** A URL with no login, query or path but a version. A webhook's URL is a secret because of its path. */
const BARE_URL = /^[a-z][\w+]*:\/\/[\w.:[\]-]+(\/v\d[\d.]*)?\/?$/;
/** A service's endpoint may also have a path of plain words, as in `https://cloud.example/dns/v2`. */
const ENDPOINT_URL = /^https?:\/\/[\w.:[\]-]+(\/[a-z-]{1,16}|\/v\d[\d.]*){0,4}\/?$/;
/** A colon that starts no port, as in `user:password`. */
const LOGIN = /:(?!\d{1,5}(?:[, ]|$)|[\da-f:]{0,39}\])/;
/** No name has so long a run of letters and digits, but a token that is sent as the user name does. */
const TOKEN = /[A-Za-z\d]{24}/;
const PUBLIC_PEM = /-----BEGIN (CERTIFICATE|PUBLIC KEY)-----[^-]*-----END \1-----/g;

/** Whether a key of a Secret, or a field inside one of its values, holds no secret by convention. In doubt, it does hold one. */
export function isPublic(key: string, value: string): boolean {
  const text = withoutCertificates(value).trim();
  if (!text) return true;
  if (SECRET_WORD.test(key)) return false;
  if (/^(true|false|null)$/i.test(text)) return true;
  const words = key.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/).flatMap((word) => word.toLowerCase() || []);
  // An ID is as public as what it identifies: `domain_id` is, and `session_id` is not.
  const isId = words.at(-1) === 'id';
  if (!isId && TOKEN.test(text)) return false;
  if (words.includes('endpoint') && ENDPOINT_URL.test(text)) return true;
  const subject = words.at(isId ? -2 : -1) ?? '';
  if (!PUBLIC_WORDS.has(subject) && !PUBLIC_WORDS.has(subject.replace(/s$/, ''))) return false;
  return (NAMES.test(text) && !LOGIN.test(text)) || BARE_URL.test(text);
}

export function withoutCertificates(text: string): string {
  return text.replaceAll(PUBLIC_PEM, '');
}
