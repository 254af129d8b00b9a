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
const BARE_URL = /^[a-z][\w+:]*\/\/[\w.:[\]-]+(\/v\d[\d.]*)?\/?$/;
/** A colon that starts no port, as in `user:password`, or a long run of letters and digits, such as a token that is sent as the user name. */
const HIDDEN_IN_NAME = /:(?!\/\/|\d{1,5}(?:[,/ ]|$)|[\da-f:]{0,39}\])|[A-Za-z\d]{24}/;
const PUBLIC_PEM = /-----BEGIN (CERTIFICATE|PUBLIC KEY)-----[^-]*-----END \1-----/g;

/** Whether a key of a Secret, or a field inside one of its values, holds no secret by convention. In doubt, it does hold one. */
export function isPublic(key: string, value: string): boolean {
  const text = withoutCertificates(value).trim();
  if (!text) return true;
  if (SECRET_WORD.test(key)) return false;
  if (/^(true|false|null)$/i.test(text)) return true;
  const lastWord = key.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/).findLast(Boolean) ?? '';
  const isPublicWord = [lastWord, lastWord.replace(/s$/i, '')].some((word) => PUBLIC_WORDS.has(word.toLowerCase()));
  if (!isPublicWord || HIDDEN_IN_NAME.test(text)) return false;
  return NAMES.test(text) || BARE_URL.test(text);
}

export function withoutCertificates(text: string): string {
  return text.replaceAll(PUBLIC_PEM, '');
}
