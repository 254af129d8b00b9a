/** Any of these in a key makes its value secret, whatever else the key says. */
const SECRET_WORD = /pass|pwd|secret|token|key|credential|private/i;

/** A key that ends in one of these words, as `POSTGRES_USER` and `dbHost` do, says where to connect or as whom. */
const PUBLIC_WORDS = new Set(
  `user username login name namespace database db dbname schema host hostname server address addr port protocol scheme
   url uri endpoint region zone bucket domain project tenant realm cluster context interface type kind provider engine
   driver version mode sslmode level timeout pguser pghost pgport pgdatabase pgsslmode`.split(/\s+/),
);

/** Among credentials, these may say what a password is for, as in `credentials: { database: PASSWORD }`. */
const SERVICE_WORDS = new Set('database db server cluster domain project tenant realm provider'.split(' '));
const FILE_ENDING = /\.(?:ya?ml|json|toml|ini|conf|cfg|env|properties|txt|xml)$/i;

/** What the keys above a field say of it. Among `passwords` every field is one. `credentials` also have names and hosts. */
export type Among = 'anything' | 'credentials' | 'passwords';

/** What the fields under `key` are among. Only its end counts, since `keystone` holds no keys. */
export function amongUnder(key: string, outer: Among): Among {
  const name = key.replace(FILE_ENDING, '');
  if (outer === 'passwords' || /(?:(?:pass(?:word|wd|phrase)|pwd)s?|tokens|keys)$/i.test(name)) return 'passwords';
  return /(?:creds|credentials?|secrets?)$/i.test(name) ? 'credentials' : outer;
}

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
export function isPublic(key: string, value: string, among: Among = 'anything'): boolean {
  // A field can come with the separator that follows it.
  const text = withoutCertificates(value).trim().replace(/[;&]$/, '');
  if (!text) return true;
  if (SECRET_WORD.test(key)) return false;
  if (/^(true|false|null)$/i.test(text)) return true;
  if (among === 'passwords') return false;
  const words = key.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/).flatMap((word) => word.toLowerCase() || []);
  // An ID is as public as what it identifies: `domain_id` is, and `session_id` is not.
  const isId = words.at(-1) === 'id';
  if (!isId && TOKEN.test(text)) return false;
  if (words.includes('endpoint') && ENDPOINT_URL.test(text)) return true;
  const subject = words.at(isId ? -2 : -1) ?? '';
  const isIn = (set: Set<string>): boolean => set.has(subject) || set.has(subject.replace(/s$/, ''));
  if (!isIn(PUBLIC_WORDS) || (among === 'credentials' && !isId && isIn(SERVICE_WORDS))) return false;
  return (NAMES.test(text) && !LOGIN.test(text)) || BARE_URL.test(text);
}

export function withoutCertificates(text: string): string {
  return text.replaceAll(PUBLIC_PEM, '');
}
